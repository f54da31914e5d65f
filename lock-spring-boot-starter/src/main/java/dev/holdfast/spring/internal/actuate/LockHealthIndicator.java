package dev.holdfast.spring.internal.actuate;

import dev.holdfast.LockClient;
import dev.holdfast.StoreReport;
import org.springframework.boot.health.contributor.AbstractHealthIndicator;
import org.springframework.boot.health.contributor.Health;

/** The store's health. */
final class LockHealthIndicator extends AbstractHealthIndicator {
    private final LockClient client;

    LockHealthIndicator(LockClient client) {
        super("The lock store failed its health check");
        this.client = client;
    }

    @Override
    protected void doHealthCheck(Health.Builder health) {
        // check() takes a lock, since a store that responds may still reject writes. It throws if that fails.
        StoreReport report = client.admin().check();
        health.up()
                .withDetail("server", report.server())
                .withDetail("roundTrip", report.roundTrip().toString())
                .withDetail("warnings", report.warnings());
    }
}
