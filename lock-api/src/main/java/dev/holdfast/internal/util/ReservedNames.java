package dev.holdfast.internal.util;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.UUID;

/** The names of the locks and marks that Holdfast creates itself. They are stored, so they must never change. */
public final class ReservedNames {
    /** {@code move:} clients raise this mark to their N, so that a {@code shift:} client with a lower N is refused. */
    public static final String MOVE_MARK = "move";
    /** {@code shift:} clients raise this mark to their N, which is the cut-over. */
    public static final String SHIFT_MARK = "shift";

    private static final String JOB_PREFIX = "job:";
    private static final String PROBE_PREFIX = "holdfast-check-";
    private static final String GATE_SUFFIX = ".holdfast-gate";

    private ReservedNames() {}

    /** Returns the key of the mark that has a job's last start, in epoch milliseconds. */
    public static String toJobMarkKey(String name) {
        return JOB_PREFIX + name;
    }

    public static boolean isJobMark(String key) {
        return key.startsWith(JOB_PREFIX);
    }

    /** Returns the name of the lock that serializes a semaphore's waiters. */
    public static String toGateName(String name) {
        byte[] bytes = name.getBytes(UTF_8);
        return (bytes.length + GATE_SUFFIX.length() <= Text.MAX_NAME_BYTES ? name : UUID.nameUUIDFromBytes(bytes))
                + GATE_SUFFIX;
    }

    /** Returns the name of a lock that is acquired only to test a store. */
    public static String toProbeName(String uniqueId) {
        return PROBE_PREFIX + uniqueId;
    }

    public static boolean isProbe(String name) {
        return name.startsWith(PROBE_PREFIX);
    }
}
