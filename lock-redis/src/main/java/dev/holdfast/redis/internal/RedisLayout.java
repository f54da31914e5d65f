package dev.holdfast.redis.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.redis.common.KeyLayout;
import dev.holdfast.redis.common.QueueProtocol;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.CRC32;
import redis.clients.jedis.util.JedisClusterCRC16;

/**
 * The keys of one namespace, as specified in docs/redis.md. Clients with different layouts would not exclude each
 * other, so any change needs a new {@link #VERSION}.
 */
final class RedisLayout implements KeyLayout {
    private static final String VERSION = "1";
    private static final int BUCKET_COUNT = 256;
    private static final String QUEUE_INFIX = "}:lock:";

    /** The locks that share a hash tag, and so a slot and a token counter. */
    record Bucket(String lockPrefix, String counterKey, int slot) {
        String getLockKey(String name) {
            return lockPrefix + name;
        }
    }

    private final String root;
    private final List<Bucket> buckets = new ArrayList<>();

    RedisLayout(String namespace) {
        root = "holdfast:" + QueueProtocol.encodeNamespace(namespace) + ":";
        for (int tag = 0; tag < BUCKET_COUNT; tag++) {
            String counterKey = root + "{" + tag + "}:token";
            buckets.add(new Bucket(root + "{" + tag + QUEUE_INFIX, counterKey, JedisClusterCRC16.getSlot(counterKey)));
        }
    }

    Bucket getBucket(String name) {
        CRC32 checksum = new CRC32();
        checksum.update(name.getBytes(UTF_8));
        return buckets.get((int) (checksum.getValue() % BUCKET_COUNT));
    }

    List<Integer> getAllSlots() {
        return buckets.stream().map(Bucket::slot).toList();
    }

    @Override
    public LockKeys getKeys(String name) {
        Bucket bucket = getBucket(name);
        return new LockKeys(bucket.slot(), List.of(bucket.getLockKey(name), bucket.counterKey()));
    }

    @Override
    public int getSlot(String name) {
        return getBucket(name).slot();
    }

    @Override
    public Format getFormat() {
        return new Format(root, QUEUE_INFIX, VERSION);
    }
}
