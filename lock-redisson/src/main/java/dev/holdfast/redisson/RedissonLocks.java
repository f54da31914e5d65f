package dev.holdfast.redisson;

import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.Locks;
import dev.holdfast.redisson.internal.RedissonProvider;
import java.util.Objects;
import java.util.Optional;
import org.redisson.api.RedissonClient;

/**
 * Locks through the application's own Redisson client. With no namespace set, they exclude that client's {@code getLock},
 * {@code getFairLock} and {@code getReadWriteLock} of the same name.
 *
 * <p>The client's addresses, login, TLS settings and name mapper apply. Its codec, read mode, pools, timeout and retries
 * do not: the lock client opens connections of its own through it. It is never shut down (rule 10.3).
 */
public final class RedissonLocks {

    private RedissonLocks() {}

    /** Connects with the default options. */
    public static LockClient connect(RedissonClient redisson) {
        return connect(redisson, LockOptions.defaults());
    }

    /**
     * Connects with these options. If the client knows of replicas and has {@code checkLockSyncedSlaves} on, as it has by
     * default, a grant or a renewal counts only once a connected replica has it.
     */
    public static LockClient connect(RedissonClient redisson, LockOptions options) {
        return connect(redisson, options, Optional.empty());
    }

    /**
     * Connects with these options, and counts a grant or a renewal only once this many replicas have it, whatever the
     * client's {@code checkLockSyncedSlaves} says.
     *
     * @param replicas from 0 to 100; a failover is safe if it is the number of all replicas of each primary
     */
    public static LockClient connect(RedissonClient redisson, LockOptions options, int replicas) {
        return connect(redisson, options, Optional.of(replicas));
    }

    private static LockClient connect(RedissonClient redisson, LockOptions options, Optional<Integer> replicas) {
        return Locks.connect(
                RedissonProvider.newStoreFactory(Objects.requireNonNull(redisson, "redisson"), replicas), options);
    }
}
