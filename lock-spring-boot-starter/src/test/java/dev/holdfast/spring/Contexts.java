package dev.holdfast.spring;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.holdfast.LockClient;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.Future;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

/** What the starter's tests share. */
final class Contexts {
    static final Duration TIMEOUT = Duration.ofSeconds(30);

    static final ApplicationContextRunner UNCONFIGURED =
            new ApplicationContextRunner().withConfiguration(AutoConfigurations.of(HoldfastAutoConfiguration.class));

    private Contexts() {}

    /** Returns an application on a store of its own. */
    static ApplicationContextRunner inMemory() {
        return UNCONFIGURED.withPropertyValues("holdfast.url=memory:" + UUID.randomUUID());
    }

    static boolean isHeld(LockClient locks, String name) {
        return !locks.admin().inspect(name).holders().isEmpty();
    }

    static <T> T get(Future<T> future) throws Exception {
        return future.get(TIMEOUT.toSeconds(), SECONDS);
    }
}
