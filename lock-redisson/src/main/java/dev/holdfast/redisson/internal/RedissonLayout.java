package dev.holdfast.redisson.internal;

import dev.holdfast.redis.common.KeyLayout;
import dev.holdfast.redis.common.QueueProtocol;
import dev.holdfast.redisson.internal.transport.RedissonTransport;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * The keys of one namespace, as specified in docs/redisson.md. Clients with different layouts would not share a queue,
 * so any change needs a new {@link #VERSION}.
 */
final class RedissonLayout implements KeyLayout {
    private static final String VERSION = "1";

    private static final String RESERVED_PREFIX = "holdfast-redisson";
    private static final String QUEUE_INFIX = "}:queue:";

    /** For each Cluster slot, the least positive number whose digits hash to it. */
    private static final int[] TAG_BY_SLOT = computeTags();

    private final UnaryOperator<String> nameMapper;
    private final String namespace;
    private final String root;

    RedissonLayout(String namespace, UnaryOperator<String> nameMapper) {
        this.nameMapper = nameMapper;
        this.namespace = QueueProtocol.encodeNamespace(namespace);
        // A hash tag added by nameMapper would override the queue's.
        root = nameMapper.apply(RESERVED_PREFIX).replaceAll("[{}]", "_") + ":" + this.namespace + ":";
    }

    /** Returns the key of Redisson's own lock hash. */
    String getNativeKey(String name) {
        // A name with the reserved prefix is escaped like a namespaced one, so that it cannot collide with a queue.
        boolean useExactName = namespace.isEmpty() && !name.startsWith(RESERVED_PREFIX + ":");
        return nameMapper.apply(useExactName ? name : RESERVED_PREFIX + ":" + namespace + ":lock:" + name);
    }

    /** Returns Redisson's hash, then the queue and the token counter in the same slot. */
    @Override
    public LockKeys getKeys(String name) {
        String nativeKey = getNativeKey(name);
        int slot = RedissonTransport.computeSlot(nativeKey);
        String prefixWithTag = root + "{" + TAG_BY_SLOT[slot];
        return new LockKeys(slot, List.of(nativeKey, prefixWithTag + QUEUE_INFIX + name, prefixWithTag + "}:token"));
    }

    @Override
    public int getSlot(String name) {
        return RedissonTransport.computeSlot(getNativeKey(name));
    }

    @Override
    public Format getFormat() {
        return new Format(root, QUEUE_INFIX, VERSION);
    }

    private static int[] computeTags() {
        int[] tags = new int[RedissonTransport.SLOT_COUNT];
        for (int tag = 1, foundCount = 0; foundCount < tags.length; tag++) {
            int slot = RedissonTransport.computeSlot(Integer.toString(tag));
            if (tags[slot] == 0) {
                tags[slot] = tag;
                foundCount++;
            }
        }
        return tags;
    }
}
