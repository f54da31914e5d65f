package dev.holdfast.tck.broken;

import dev.holdfast.LockMode;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;

/** What the clients of one store share, guarded by its monitor. */
final class StoreState implements Serializable {
    private static final long serialVersionUID = 1;

    static final class Entry implements Serializable {
        private static final long serialVersionUID = 1;

        String id;
        String name;
        String namespace;
        String clientName;
        LockMode mode;
        long leaseMillis;
        long sinceMillis;
        long expiryMillis;
        long token;
        /** For a store that orders its queue by some number of its own. */
        long sortKey;

        boolean holds() {
            return token != 0;
        }
    }

    record StoredMark(long value, long expiryMillis) implements Serializable {
        static final StoredMark NONE = new StoredMark(0, Long.MIN_VALUE);
    }

    /** The wall clock when the monotonic one was zero. */
    final long epochMillis = System.currentTimeMillis() - System.nanoTime() / 1_000_000;

    final HashMap<String, StoredMark> marks = new HashMap<>();
    final HashMap<String, List<Entry>> queues = new HashMap<>();
    long lastToken;

    List<Entry> queue(String key) {
        return queues.computeIfAbsent(key, _ -> new ArrayList<>());
    }
}
