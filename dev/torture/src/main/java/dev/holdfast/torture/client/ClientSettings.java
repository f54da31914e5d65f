package dev.holdfast.torture.client;

import com.google.gson.Gson;
import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.Locks;
import dev.holdfast.torture.model.Backend;
import dev.holdfast.torture.model.Stage;
import dev.holdfast.torture.util.Blocking;
import java.time.Duration;
import java.util.Collections;
import java.util.List;

/**
 * The command-line argument of a client JVM.
 *
 * @param oldUrl the old store's URL, used in {@link Stage#BRIDGE}
 */
public record ClientSettings(
        String name, Stage stage, String url, String oldUrl, String namespace, long leaseNanos, long seed) {
    public static final String NAMESPACE = "torture";

    /** Store calls on a busy machine often exceed a shorter timeout. */
    private static final Duration MIN_STORE_TIMEOUT = Duration.ofMillis(750);

    static ClientSettings parse(String argument) {
        return new Gson().fromJson(argument, ClientSettings.class);
    }

    public String format() {
        return new Gson().toJson(this);
    }

    Duration lease() {
        return Duration.ofNanos(leaseNanos);
    }

    LockClient connect() {
        // The same ratio as that of the default store timeout to the default lease.
        Duration timeout = Collections.max(List.of(lease().dividedBy(10), MIN_STORE_TIMEOUT));
        LockOptions options = LockOptions.defaults()
                .withNamespace(namespace)
                .withLease(lease())
                .withStoreTimeout(timeout)
                .withClientName(name);
        return Blocking.retryWhileUnavailable(() -> url.startsWith(Backend.BROKEN_URL_PREFIX)
                ? Locks.connect(context -> BrokenStore.open(url, context), options)
                : Locks.connect(url, stage == Stage.BRIDGE ? options.withMovingFrom(oldUrl) : options));
    }
}
