package dev.holdfast.redis.common;

import java.util.List;

/** Maps the lock names of one namespace to Redis keys. */
public interface KeyLayout {
    /**
     * The format of a namespace's keys. A queue's key is {@code root}, an opening brace, a hash tag, {@code queueInfix}
     * and the lock name. The key {@code <root>layout} stores {@code version}.
     *
     * @param queueInfix starts with the brace that closes the hash tag
     */
    record Format(String root, String queueInfix, String version) {}

    /**
     * The {@code KEYS} of a script on one lock.
     *
     * @param keys the lock's own keys, then the token counter, which all locks in {@code slot} share
     */
    record LockKeys(int slot, List<String> keys) {}

    Format getFormat();

    LockKeys getKeys(String name);

    /** Returns the Cluster slot of the keys of lock {@code name}. */
    int getSlot(String name);
}
