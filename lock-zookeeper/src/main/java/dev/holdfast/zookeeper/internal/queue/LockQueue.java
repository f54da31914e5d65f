package dev.holdfast.zookeeper.internal.queue;

import dev.holdfast.LockMode;
import dev.holdfast.zookeeper.internal.layout.Contender;
import dev.holdfast.zookeeper.internal.session.Reply;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/** A snapshot of the claims on one lock, ordered by sequence number. */
public record LockQueue(List<Contender> contenders) {
    private static final Comparator<Contender> ORDER = Comparator.comparingInt(Contender::sequence);

    /** Reads a listing of a lock's node, which is missing if the lock is idle. */
    public static LockQueue of(Reply<List<String>> listing) {
        return ofNodes(listing.nodeExists() ? listing.getOrThrow() : List.of());
    }

    static LockQueue ofNodes(List<String> nodes) {
        List<Contender> contenders = new ArrayList<>(nodes.size());
        for (String node : nodes) {
            Contender.parse(node).ifPresent(contenders::add);
        }
        contenders.sort(ORDER);
        return new LockQueue(contenders);
    }

    /** Returns how many claims are ahead of this one, or empty if it is not in the queue. */
    OptionalInt indexOf(Contender contender) {
        int index = Collections.binarySearch(contenders, contender, ORDER);
        return index >= 0 && contenders.get(index).equals(contender) ? OptionalInt.of(index) : OptionalInt.empty();
    }

    /**
     * Returns the nearest conflicting claim before {@code index}. Modes come from node names, so downgrades are not
     * seen.
     */
    Optional<Contender> findBlocker(int index) {
        boolean shared = contenders.get(index).mode() == LockMode.SHARED;
        for (int i = index - 1; i >= 0; i--) {
            if (!shared || contenders.get(i).mode() == LockMode.EXCLUSIVE) {
                return Optional.of(contenders.get(i));
            }
        }
        return Optional.empty();
    }

    /**
     * Returns true if {@code contender} may be shared although its name is exclusive. Only the first claim can
     * downgrade.
     */
    boolean mayHaveDowngraded(Contender contender) {
        return !contender.isForeign() && contenders.getFirst().equals(contender);
    }
}
