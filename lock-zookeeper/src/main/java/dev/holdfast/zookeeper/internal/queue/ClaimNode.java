package dev.holdfast.zookeeper.internal.queue;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.zookeeper.internal.layout.Contender;
import dev.holdfast.zookeeper.internal.session.Session;
import java.time.Duration;
import java.util.List;

/** A claim of this client whose node the server has confirmed. It is valid only in the session that created it. */
public final class ClaimNode {
    /** Transitions go only forward: WAITING to HELD, and either to GONE. */
    public enum State {
        WAITING,
        HELD,
        GONE
    }

    public final Claim claim;
    public final Session session;
    public final String lockPath;
    final Contender contender;

    /** The node's {@code czxid}. It increases in queue order and, unlike the sequence number, never resets. */
    final long token;

    /** The container nodes that were created for this claim, deepest first. */
    final List<String> containers;

    /** Writes are guarded by this. */
    private volatile State state = State.WAITING;

    ClaimNode(Claim claim, Session session, String lockPath, Contender contender, long token, List<String> containers) {
        this.claim = claim;
        this.session = session;
        this.lockPath = lockPath;
        this.contender = contender;
        this.token = token;
        this.containers = containers;
    }

    public String path() {
        return pathOf(contender);
    }

    /** Returns the path of any claim on the same lock. */
    String pathOf(Contender other) {
        return lockPath + "/" + other.nodeName();
    }

    public State state() {
        return state;
    }

    public ClaimStatus toStatus(Duration validFor) {
        return switch (state) {
            case HELD -> ClaimStatus.held(token, validFor);
            case WAITING -> ClaimStatus.waiting(validFor);
            case GONE -> ClaimStatus.gone();
        };
    }

    synchronized void markHeld() {
        if (state == State.WAITING) {
            state = State.HELD;
        }
    }

    synchronized void markGone() {
        state = State.GONE;
    }
}
