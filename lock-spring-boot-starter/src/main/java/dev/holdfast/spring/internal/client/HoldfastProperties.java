package dev.holdfast.spring.internal.client;

import dev.holdfast.LockOptions;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The {@code holdfast.*} properties.
 *
 * @param url URL of the lock store, such as redis://localhost:6379. Its options override the other properties.
 * @param fromUrl URL of the old lock store, while the URL starts with move:N: for a move between stores.
 * @param backend Which of the application's own beans to lock through, if there is no URL.
 * @param zookeeperRoot Node under which the locks live, for the zookeeper backend.
 * @param lease How long a claim outlives its last renewal.
 * @param storeTimeout How long one store call may take.
 * @param connectTimeout How long connecting to the store may take.
 * @param namespace Namespace of the locks. Locks in different namespaces are independent.
 * @param clientName Name that operators see on this client's claims. Defaults to the host and the process id.
 * @param poolSize Maximum number of connections in the locks' own pool, for the jdbc backends. Defaults to 4, or for jdbc-pessimistic to
 *     the size of the application's pool, and at least 10.
 * @param failFast Whether start-up fails if the store is down. If not, locks fail and health is down until it is back.
 */
@ConfigurationProperties("holdfast")
public record HoldfastProperties(
        @Nullable String url,
        @Nullable String fromUrl,
        @Nullable Backend backend,
        @DefaultValue("/holdfast") String zookeeperRoot,
        @DefaultValue("30s") Duration lease,
        @DefaultValue("3s") Duration storeTimeout,
        @DefaultValue("30s") Duration connectTimeout,
        @DefaultValue("") String namespace,
        @Nullable String clientName,
        @Nullable Integer poolSize,
        @DefaultValue("true") boolean failFast) {

    enum Backend {
        /** The application's Redis connection details. */
        REDIS,
        /** The application's RedissonClient. */
        REDISSON,
        /** The application's CuratorFramework. */
        ZOOKEEPER,
        /** The application's DataSource, with optimistic locking. */
        JDBC,
        /** The application's DataSource, with pessimistic locking. */
        JDBC_PESSIMISTIC
    }

    public LockOptions toLockOptions() {
        LockOptions options = LockOptions.defaults()
                .withLease(lease)
                .withStoreTimeout(storeTimeout)
                .withConnectTimeout(connectTimeout)
                .withNamespace(namespace)
                .withMovingFrom(fromUrl == null ? "" : fromUrl);
        return clientName == null || clientName.isBlank() ? options : options.withClientName(clientName);
    }

    /** Leaves out the URLs, which may hold passwords. */
    @Override
    public String toString() {
        return "HoldfastProperties[backend=" + backend + "]";
    }
}
