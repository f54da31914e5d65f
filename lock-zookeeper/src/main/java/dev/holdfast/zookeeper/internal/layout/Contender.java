package dev.holdfast.zookeeper.internal.layout;

import dev.holdfast.LockMode;
import java.util.Optional;
import org.apache.curator.framework.recipes.locks.StandardLockInternalsDriver;

/**
 * A parsed claim node name. Holdfast's are {@code <id>-read-lock-<sequence>} and {@code <id>-write-lock-<sequence>}.
 * Any other name that ends in {@code lock-<sequence>} is <em>foreign</em>, as an {@code InterProcessMutex}'s is: it
 * is exclusive, and its id is the whole name.
 */
public record Contender(String nodeName, String id, LockMode mode, int sequence) {
    private static final String LOCK_MARKER = "lock-";
    private static final String READ_MARKER = "-read-" + LOCK_MARKER;
    private static final String WRITE_MARKER = "-write-" + LOCK_MARKER;

    /** The server's counter saturates here. Concurrent creates can get negative numbers, which parse as this value. */
    private static final int OVERFLOW_SEQUENCE = Integer.MAX_VALUE;

    /** Returns a new node's name, to which the server adds the sequence number. */
    public static String formatPrefix(String id, LockMode mode) {
        return id + (mode == LockMode.SHARED ? READ_MARKER : WRITE_MARKER);
    }

    public static Optional<Contender> parse(String nodeName) {
        String digits = StandardLockInternalsDriver.standardFixForSorting(nodeName, LOCK_MARKER);
        String prefix = nodeName.substring(0, nodeName.length() - digits.length());
        if (prefix.isEmpty() || digits.length() < 10) {
            return Optional.empty();
        }
        int sequence;
        try {
            sequence = digits.startsWith("-") ? OVERFLOW_SEQUENCE : Integer.parseInt(digits);
        } catch (NumberFormatException _) {
            return Optional.empty();
        }
        boolean shared = prefix.endsWith(READ_MARKER);
        String marker = shared ? READ_MARKER : WRITE_MARKER;
        String id = prefix.endsWith(marker) ? prefix.substring(0, prefix.length() - marker.length()) : nodeName;
        return Optional.of(new Contender(nodeName, id, shared ? LockMode.SHARED : LockMode.EXCLUSIVE, sequence));
    }

    public boolean isForeign() {
        return id.equals(nodeName);
    }

    /** Returns true if {@code sequence} may not be unique, and so does not define a queue position. */
    public boolean isOverflowed() {
        return sequence == OVERFLOW_SEQUENCE;
    }
}
