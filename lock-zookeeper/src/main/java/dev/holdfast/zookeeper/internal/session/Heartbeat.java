package dev.holdfast.zookeeper.internal.session;

import java.time.Duration;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Probes a session's server twelve times per session timeout, for two purposes:
 *
 * <ul>
 *   <li>Validity. Each successful probe is a {@link Contact}, from which {@link #computeValidity} derives a lower bound
 *       on the session's remaining life.
 *   <li>Failover. {@link #onTick} reconnects if requests are pending and no reply arrives within the reply timeout. It
 *       does so at most once until a reply arrives or the connection drops, and the timeout grows with the link's
 *       latency.
 * </ul>
 *
 * <p>ZooKeeper's own pings serve neither purpose: the client does not report their replies, a follower without a
 * leader still answers them, and the read timeout is two thirds of the session timeout, which is longer than a hold
 * is valid.
 */
final class Heartbeat {
    static final Duration TICK_INTERVAL = Duration.ofMillis(100);

    /** The client sleeps for up to 1.1 s before it reconnects, and the claims must then be renewed. */
    private static final long FAILOVER_NANOS = TimeUnit.MILLISECONDS.toNanos(1_500);

    /** With a shorter session, a failover would lose holds that survive a short outage (rule 6.6). */
    private static final long MIN_FAILOVER_SESSION_NANOS = TimeUnit.SECONDS.toNanos(10);

    private static final long ONE_SECOND_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** From {@code confirmedNanos} on, the leader counts the session timeout from {@code sentNanos} or later. */
    private record Contact(long sentNanos, long confirmedNanos) {}

    private final Session session;
    private final long createdNanos = System.nanoTime();

    /** Newest first. Contacts older than the session timeout are removed, which leaves at most about 24. */
    private final Deque<Contact> contacts = new ConcurrentLinkedDeque<>();

    /** Whether the server runs without an ensemble. Null until its configuration has been read. */
    private volatile @Nullable Boolean standalone;

    /** Twice the last probe's round trip, or twice the last expired reply timeout. Prevents failover on a slow link. */
    private volatile long minReplyTimeoutNanos;

    // Confined to the thread that calls onTick.
    private CompletableFuture<?> probe = CompletableFuture.completedFuture(true);
    private long nextProbeNanos = createdNanos;
    private long lastReplyCount;
    private int ticksWithoutReply;
    private boolean reconnectedSinceReply;

    Heartbeat(Session session) {
        this.session = session;
    }

    /**
     * Sends a probe if one is due, and reconnects if the server is unresponsive. Called every {@link #TICK_INTERVAL}.
     *
     * @param hasClaims if true, the reply timeout is capped so that the failover completes before the claims expire
     * @param owned false for the application's session. A reconnect suspends its recipes, so it needs a claim or a
     *     request.
     */
    void onTick(Duration storeTimeout, boolean hasClaims, boolean owned) {
        long nowNanos = System.nanoTime();
        boolean connected = session.isConnected();
        long sessionNanos = session.getTimeoutNanos();
        long maxReplyTimeoutNanos = hasClaims ? sessionNanos / 4 - FAILOVER_NANOS : Long.MAX_VALUE;
        long replyTimeoutNanos = Math.max(ONE_SECOND_NANOS, Math.min(storeTimeout.toNanos(), maxReplyTimeoutNanos));
        replyTimeoutNanos = Math.max(replyTimeoutNanos, Math.min(minReplyTimeoutNanos, sessionNanos / 4));
        if (nowNanos - nextProbeNanos >= 0) {
            nextProbeNanos = nowNanos + sessionNanos / 12 - TICK_INTERVAL.toNanos();
            if (!connected) {
                // The leader itself processes the coming reconnect handshake, so this contact needs no confirmation.
                contacts.addFirst(new Contact(nowNanos, nowNanos));
            }
            if (probe.isDone()) {
                probe = sendProbe(nowNanos, connected);
            }
            contacts.removeIf(contact -> nowNanos - contact.sentNanos > Math.max(sessionNanos, ONE_SECOND_NANOS));
        }
        if (!connected || session.getPendingCount() == 0 || session.getReplyCount() != lastReplyCount) {
            lastReplyCount = session.getReplyCount();
            ticksWithoutReply = 0;
            reconnectedSinceReply = false;
            return;
        }
        // Counts ticks instead of elapsed time, so that a pause of this JVM does not look like an unresponsive server.
        boolean unresponsive = ++ticksWithoutReply * TICK_INTERVAL.toNanos() >= replyTimeoutNanos;
        boolean failoverNeeded = owned || hasClaims || session.getPendingCount() > (probe.isDone() ? 0 : 1);
        if (unresponsive && session.isInCallback()) {
            // Replies may be queued behind the application's callback, and a reconnect would not deliver them.
            ticksWithoutReply = 0;
        } else if (unresponsive
                && failoverNeeded
                && !reconnectedSinceReply
                && sessionNanos >= MIN_FAILOVER_SESSION_NANOS) {
            reconnectedSinceReply = true;
            minReplyTimeoutNanos = 2 * replyTimeoutNanos;
            session.reconnect();
        }
    }

    /** The probe is a {@code sync}: it writes nothing, but a follower cannot complete it without its leader. */
    @SuppressWarnings("FutureReturnValueIgnored") // The next probe retries a failed read.
    private CompletableFuture<?> sendProbe(long sentNanos, boolean connected) {
        if (standalone == null) {
            session.getEnsembleConfig().thenAccept(config -> standalone = config.getOrThrow().length == 0);
        }
        return session.sync("/").thenAccept(reply -> {
            long nowNanos = System.nanoTime();
            if (reply.isOk()) {
                // A follower reports contact each half tick, and by default a session lasts two ticks or more.
                contacts.addFirst(new Contact(sentNanos, nowNanos + session.getTimeoutNanos() / 4));
                if (connected) {
                    minReplyTimeoutNanos = 2 * (nowNanos - sentNanos);
                }
            }
        });
    }

    /**
     * Returns a lower bound on the session's life from {@code startNanos}, the start of a request that the leader
     * answered.
     *
     * <p>The leader counts the timeout from the last contact that a follower reported, and forwarding a request is
     * not a report. So only an earlier, confirmed contact extends the bound. It is two thirds of the timeout if every
     * probe was on time, and less after a pause.
     */
    Duration computeValidity(long startNanos) {
        long sessionNanos = session.getTimeout().toNanos();
        long ageNanos = Boolean.TRUE.equals(standalone) ? 0 : getConfirmedContactAgeNanos(startNanos, sessionNanos);
        // At least a twelfth remains, because the client disconnects after two thirds of the timeout without a reply.
        return Duration.ofNanos(Math.min(sessionNanos * 2 / 3, Math.max(sessionNanos / 12, sessionNanos - ageNanos)));
    }

    private long getConfirmedContactAgeNanos(long startNanos, long sessionNanos) {
        // Before this heartbeat began, ZooKeeper's client pinged each third of the timeout.
        long ageNanos = Math.max(startNanos - createdNanos, sessionNanos / 4) + sessionNanos / 3;
        for (Contact contact : contacts) {
            if (startNanos - contact.confirmedNanos >= 0) {
                ageNanos = Math.min(ageNanos, startNanos - contact.sentNanos);
            }
        }
        return ageNanos;
    }
}
