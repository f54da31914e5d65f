package dev.holdfast.zookeeper.internal.session;

import dev.holdfast.spi.PeriodicTask;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.spi.StoreException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.imps.CuratorFrameworkState;
import org.apache.curator.framework.state.ConnectionState;
import org.apache.curator.framework.state.ConnectionStateListener;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.client.ConnectStringParser;
import org.jspecify.annotations.Nullable;

/**
 * Provides the current {@link Session} of a Curator client, which reconnects and replaces an expired session. One
 * background task fetches each new session, runs its {@link Heartbeat} and runs the {@link Workload}'s maintenance.
 *
 * <p>Only that task asks Curator for its handle, because Curator holds a monitor while it replaces a session. Callers
 * with a deadline wait on {@link #nextSession} instead.
 */
public final class SessionManager {
    /** The claims that depend on the session. Only the background task calls these methods, and none may block. */
    public interface Workload {
        /** Returns true if a claim would be lost with the session. */
        boolean hasClaims();

        /** Returns true if the store is closed and has no node left to delete, which ends the task. */
        boolean isFinished();

        /** Starts any background requests that are due. */
        void runMaintenance(Session session);
    }

    final String servers;

    /** True if the store created the Curator client: its session timeout is the lease, and {@link #close} closes it. */
    public final boolean owned;

    private final CuratorFramework curator;
    private final StoreContext context;
    private final Duration storeTimeout;
    private final Workload workload;
    private final ConnectionStateListener stateListener;
    /** A future, because the task may run, and need to close itself, before the constructor has stored it. */
    private final CompletableFuture<PeriodicTask> task = new CompletableFuture<>();

    /** Written only by the task. */
    private volatile @Nullable Session currentSession;

    /** Completed by the task's next run. Written only by the task. */
    private volatile CompletableFuture<Session> nextSession = new CompletableFuture<>();

    public SessionManager(CuratorFramework curator, boolean owned, StoreContext context, Workload workload) {
        this.curator = curator;
        this.owned = owned;
        this.context = context;
        storeTimeout = context.timeout();
        this.workload = workload;
        servers = curator.getZookeeperClient().getCurrentConnectionString();
        stateListener = (_, state) -> {
            if (state == ConnectionState.RECONNECTED || state == ConnectionState.LOST) {
                context.renewAllNow();
            }
        };
        curator.getConnectionStateListenable().addListener(stateListener);
        task.complete(PeriodicTask.start(context, "zookeeper", Heartbeat.TICK_INTERVAL, this::onTick));
    }

    public static void requireStarted(CuratorFramework curator) {
        if (curator.getState() != CuratorFrameworkState.STARTED) {
            String state = curator.getState() == CuratorFrameworkState.LATENT ? "has not been started" : "is closed";
            throw StoreException.permanentFailure("The CuratorFramework " + state, null);
        }
    }

    public SessionOperation beginOperation() {
        return new SessionOperation(this, context, context.deadline(), "store-timeout", context.timeout());
    }

    /** Returns the current session, connected or not. */
    CompletableFuture<Session> getSession() {
        Session session = currentSession;
        if (session != null && session.isAlive()) {
            return CompletableFuture.completedFuture(session);
        }
        requireStarted(curator);
        // Read before runSoon(), so that the run which it triggers, or an earlier one, completes this future.
        CompletableFuture<Session> next = nextSession;
        task.join().runSoon();
        return next;
    }

    private void onTick() {
        if (!isCuratorOpen() || workload.isFinished()) {
            // Closing Curator ends its session, so the engine must renew now and report the holds as lost.
            context.renewAllNow();
            task.join().close();
            return;
        }
        CompletableFuture<Session> requestedSession = nextSession;
        nextSession = new CompletableFuture<>();
        try {
            Session session = fetchSession();
            session.heartbeat.onTick(storeTimeout, workload.hasClaims(), owned);
            currentSession = session;
            requestedSession.complete(session);
            workload.runMaintenance(session);
        } catch (StoreException e) {
            requestedSession.completeExceptionally(e);
        }
    }

    private Session fetchSession() {
        Session session = currentSession;
        if (session != null && session.isAlive()) {
            return session;
        }
        try {
            ZooKeeper handle = curator.getZookeeperClient().getZooKeeper();
            return session != null && session.usesHandle(handle) ? session : new Session(handle, servers);
        } catch (Exception e) {
            throw StoreException.transientFailure("Curator has no session with ZooKeeper at " + servers + ": " + e, e);
        }
    }

    public boolean compressesAllData() {
        return curator.compressionEnabled();
    }

    public List<InetSocketAddress> getServerAddresses() {
        return new ConnectStringParser(servers).getServerAddresses();
    }

    public boolean isCuratorOpen() {
        return curator.getState() == CuratorFrameworkState.STARTED;
    }

    /** Returns the session if it is connected, or else null. For best-effort requests. */
    public @Nullable Session getConnectedSession() {
        Session session = currentSession;
        return session != null && session.isConnected() ? session : null;
    }

    /**
     * With the application's Curator, the task continues until the last orphan is deleted or that Curator is closed.
     */
    public void close(Duration timeout) {
        curator.getConnectionStateListenable().removeListener(stateListener);
        if (owned) {
            task.join().close();
            OwnedCurator.stop(curator, context, curator.getZookeeperClient().isConnected() ? timeout : Duration.ZERO);
        } else {
            task.join().runSoon();
        }
    }
}
