package dev.holdfast.tck.internal.client;

import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.Locks;
import dev.holdfast.spi.LockProvider;
import dev.holdfast.spi.StoreUrl;
import dev.holdfast.tck.internal.fault.FaultyStore;
import dev.holdfast.tck.internal.fault.SocketRelay;
import dev.holdfast.tck.internal.support.Holds;
import java.time.Duration;
import java.util.HexFormat;
import java.util.ServiceLoader;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** Connects clients to the backend under test. Each has the real engine on top of a {@code FaultyStore}. */
public final class Backend {
    private final String url;
    private final LockProvider provider;

    /** Limits concurrent connects, whose CPU cost would delay the checks that are being timed. */
    private final Semaphore connectPermits = new Semaphore(3, true);

    public Backend(String fixtureUrl) {
        this.url = stripClientOptions(fixtureUrl);
        this.provider = ServiceLoader.load(LockProvider.class).stream()
                .map(ServiceLoader.Provider::get)
                .filter(each -> each.accepts(url))
                .findFirst()
                .orElseThrow(() -> new IllegalStateException("No LockProvider accepts " + StoreUrl.parse(url)
                        + ". Name yours in META-INF/services/" + LockProvider.class.getName()));
    }

    /** Returns a namespace that no other check or run uses. */
    public static String newNamespace() {
        return "tck" + HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());
    }

    /** Removes the options that the kit sets itself, because an option in the URL takes precedence. */
    public static String stripClientOptions(String url) {
        return StoreUrl.parse(url)
                .without("lease", "store-timeout", "connect-timeout", "namespace", "client-name")
                .withSecrets();
    }

    /** Loads the backend's classes before any check is timed, by taking one lock. Returns the server's name. */
    public String warmUp(Duration timeout) {
        LockOptions options = LockOptions.defaults()
                .withNamespace(newNamespace())
                .withStoreTimeout(timeout)
                .withConnectTimeout(timeout);
        try (LockClient locks = Locks.connect(url, options)) {
            locks.lock("warm").tryAcquire().ifPresent(Holds::closeIgnoringLoss);
            return locks.admin().check().server();
        }
    }

    public TestClient connect(LockOptions options) {
        return connect(url, options, null, new FaultyStore());
    }

    /** {@code storeUrl} points at {@code relay}, if there is one. */
    public TestClient connect(String storeUrl, LockOptions options, @Nullable SocketRelay relay, FaultyStore store) {
        connectPermits.acquireUninterruptibly();
        try {
            LockClient locks = Locks.connect(
                    context -> store.open(context, wrapped -> provider.open(stripClientOptions(storeUrl), wrapped)),
                    options);
            return new TestClient(locks, options, store, relay);
        } finally {
            connectPermits.release();
        }
    }

    @Override
    public String toString() {
        return StoreUrl.parse(url).toString();
    }
}
