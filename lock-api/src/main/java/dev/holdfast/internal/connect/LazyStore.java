package dev.holdfast.internal.connect;

import static dev.holdfast.spi.SharedLogger.LOGGER;

import dev.holdfast.LockInfo;
import dev.holdfast.internal.util.MoveAware;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Mark;
import dev.holdfast.spi.Marks;
import dev.holdfast.spi.ReleaseStatus;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.spi.StoreException;
import dev.holdfast.spi.StoreFactory;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A proxy for a store that was unreachable when its client was created with {@code failFast} off.
 *
 * <p>One background thread calls the factory every {@link #RETRY_INTERVAL} until it succeeds or this store is closed, so
 * no store call waits for a connection. Until then each call is {@linkplain StoreException#rejected rejected}: attempts
 * fail at once, and leave nothing to release. {@code connected} is set at most once, and never after {@link #close}. The
 * real store gets the engine's own context, so its pushes need no forwarding.
 */
final class LazyStore implements LockStore, MoveAware {
    private static final Duration RETRY_INTERVAL = Duration.ofSeconds(1);

    /** Differs from the real store's partitions, so that the engine configures batching for those once it is known. */
    private static final String UNCONNECTED_PARTITION = "(not connected)";

    // Both are written under this monitor.
    private final CompletableFuture<Boolean> closed = new CompletableFuture<>();
    private volatile @Nullable LockStore connected;

    private volatile Throwable lastFailure;
    private volatile @Nullable Thread connectThread;

    private LazyStore(StoreException firstFailure) {
        lastFailure = firstFailure;
    }

    /** Returns the real store if it opens, or a proxy after a transient failure. Any other failure is thrown. */
    static LockStore open(StoreFactory factory, StoreContext context) {
        try {
            return factory.open(context);
        } catch (StoreException e) {
            if (!e.isTransient()) {
                throw e;
            }
            LOGGER.log(
                    Level.WARNING, "Starting without the lock store. Locks fail until it is back. " + e.getMessage());
            LazyStore store = new LazyStore(e);
            store.connectThread =
                    context.threads("connect").newThread(() -> store.retryUntilConnected(factory, context));
            store.connectThread.start();
            return store;
        }
    }

    private void retryUntilConnected(StoreFactory factory, StoreContext context) {
        while (!Deadline.in(RETRY_INTERVAL).await(closed)) {
            LockStore store;
            try {
                store = factory.open(context);
            } catch (RuntimeException | Error e) {
                lastFailure = e;
                continue;
            }
            if (publishUnlessClosed(store)) {
                LOGGER.log(Level.INFO, "The lock store is back");
            } else {
                // The interrupt from close() must not abort the cleanup.
                Thread.interrupted();
                store.close();
            }
            return;
        }
    }

    private synchronized boolean publishUnlessClosed(LockStore store) {
        if (closed.isDone()) {
            return false;
        }
        connected = store;
        return true;
    }

    private LockStore requireConnected() {
        LockStore store = connected;
        if (store == null) {
            Throwable cause = lastFailure;
            throw StoreException.rejected(
                    "The lock store has been unavailable since start-up: " + cause.getMessage(), cause);
        }
        return store;
    }

    @Override
    public ClaimStatus claim(Claim claim) {
        return requireConnected().claim(claim);
    }

    @Override
    public List<ClaimStatus> claimAll(List<Claim> claims) {
        return requireConnected().claimAll(claims);
    }

    @Override
    public List<ClaimStatus> renew(List<Claim> claims) {
        return requireConnected().renew(claims);
    }

    @Override
    public boolean release(String name, String claimId) {
        return requireConnected().release(name, claimId);
    }

    @Override
    public List<ReleaseStatus> releaseAll(List<Claim> claims) {
        return requireConnected().releaseAll(claims);
    }

    @Override
    public void downgrade(Claim claim) {
        requireConnected().downgrade(claim);
    }

    @Override
    public LockInfo inspect(String name) {
        return requireConnected().inspect(name);
    }

    @Override
    public List<LockInfo> list(String prefix, int limit) {
        return requireConnected().list(prefix, limit);
    }

    @Override
    public String server() {
        return requireConnected().server();
    }

    @Override
    public List<String> warnings() {
        return requireConnected().warnings();
    }

    @Override
    public boolean isMoving() {
        return requireConnected() instanceof MoveAware store && store.isMoving();
    }

    @Override
    public int callsBeforeBatching() {
        LockStore store = connected;
        return store != null ? store.callsBeforeBatching() : Integer.MAX_VALUE;
    }

    @Override
    public boolean keepsTimeout() {
        LockStore store = connected;
        return store != null && store.keepsTimeout();
    }

    @Override
    public String partition(String name) {
        LockStore store = connected;
        return store != null ? store.partition(name) : UNCONNECTED_PARTITION;
    }

    @Override
    public Optional<Marks> marks() {
        LockStore store = connected;
        return store != null ? store.marks() : Optional.of(new LazyMarks());
    }

    /** Lets a job be created before it is known whether the store has marks. */
    private final class LazyMarks implements Marks {
        @Override
        public Mark read(String key) {
            return requireMarks().read(key);
        }

        @Override
        public Mark raise(String key, long value, Duration retention) {
            return requireMarks().raise(key, value, retention);
        }

        private Marks requireMarks() {
            return requireConnected()
                    .marks()
                    .orElseThrow(() -> StoreException.rejected("The store's backend keeps no marks", null));
        }
    }

    @Override
    public void close() {
        synchronized (this) {
            closed.complete(true);
            if (connected == null && connectThread != null) {
                connectThread.interrupt();
            }
        }
        LockStore store = connected;
        if (store != null) {
            store.close();
        }
    }
}
