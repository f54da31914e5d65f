package dev.holdfast.spring.internal.client;

import static dev.holdfast.spi.SharedLogger.LOGGER;

import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.Locks;
import dev.holdfast.jdbc.JdbcLocks;
import dev.holdfast.redisson.RedissonLocks;
import dev.holdfast.spring.internal.support.OptionalLibrary;
import dev.holdfast.zookeeper.ZooKeeperLocks;
import java.lang.System.Logger.Level;
import java.util.Optional;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.apache.curator.framework.CuratorFramework;
import org.jspecify.annotations.Nullable;
import org.redisson.api.RedissonClient;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.NoSuchBeanDefinitionException;
import org.springframework.beans.factory.NoUniqueBeanDefinitionException;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.config.NamedBeanHolder;
import org.springframework.core.env.Environment;
import org.springframework.util.StringUtils;

/**
 * Creates the client that the properties ask for, and owns the pool that it may need. A backend's classes are loaded only once
 * it is known to be present.
 */
public final class ClientFactory implements DisposableBean, SmartInitializingSingleton {
    public static final String CLIENT_BEAN = "holdfastLockClient";

    /** A store's description, with no password, and a connect function that needs no more beans. */
    private record StoreSelection(String description, Supplier<LockClient> connect) {}

    private final HoldfastProperties properties;
    private final ConfigurableListableBeanFactory beans;
    private final Environment environment;
    private volatile @Nullable AutoCloseable ownPool;
    private volatile String description = "";

    public ClientFactory(
            HoldfastProperties properties, ConfigurableListableBeanFactory beans, Environment environment) {
        this.properties = properties;
        this.beans = beans;
        this.environment = environment;
    }

    public LockClient connect(LockOptions options) {
        StoreSelection store = selectStore(options.withFailFast(properties.failFast()));
        description = store.description();
        return store.connect().get();
    }

    /** Logs which store is used, since instances that differ in that do not exclude each other. */
    @Override
    public void afterSingletonsInstantiated() {
        String clientBeanName;
        try {
            clientBeanName = beans.resolveNamedBean(LockClient.class).getBeanName();
        } catch (NoUniqueBeanDefinitionException e) {
            throw newAmbiguousClientException(e);
        }
        if (clientBeanName.equals(CLIENT_BEAN) && !description.isEmpty()) {
            LOGGER.log(Level.INFO, "@WithLock uses " + description);
            return;
        }
        if (StringUtils.hasText(properties.fromUrl())) {
            MoveSettings.requireMoving(beans, clientBeanName);
        }
        LOGGER.log(
                Level.INFO,
                "@WithLock uses the application's LockClient bean '" + clientBeanName + "': "
                        + beans.getBean(clientBeanName));
        boolean url = StringUtils.hasText(properties.url());
        if (url || properties.backend() != null) {
            LOGGER.log(
                    Level.WARNING,
                    (url ? "holdfast.url" : "holdfast.backend")
                            + " is ignored, because the application defines the" + " LockClient bean '" + clientBeanName
                            + "'. Instances exclude each other only if they use the same store");
        }
    }

    static IllegalStateException newAmbiguousClientException(NoUniqueBeanDefinitionException e) {
        return new IllegalStateException(
                "@WithLock needs one LockClient, but there are " + e.getBeanNamesFound()
                        + ". Mark one of them @Primary",
                e);
    }

    private StoreSelection selectStore(LockOptions options) {
        String url = properties.url();
        if (url != null && !url.isBlank()) {
            return new StoreSelection(MoveSettings.describe(url, options), () -> Locks.connect(url, options));
        }
        MoveSettings.rejectFromUrlWithoutUrl(options);
        HoldfastProperties.Backend backend = properties.backend();
        if (backend == null) {
            throw new IllegalStateException("No lock store is configured. Set holdfast.url (or HOLDFAST_URL), as in"
                    + " redis://localhost:6379, or memory: for a test. Or set holdfast.backend to redis, redisson,"
                    + " zookeeper, jdbc or jdbc-pessimistic, to use the application's Redis settings, RedissonClient,"
                    + " CuratorFramework or DataSource");
        }
        return switch (backend) {
            case REDIS -> selectRedis(options);
            case REDISSON -> {
                requireLibrary("lock-redisson", OptionalLibrary.LOCK_REDISSON);
                Object redisson = resolveBean(RedissonClient.class);
                yield new StoreSelection(
                        "the application's RedissonClient",
                        () -> RedissonLocks.connect((RedissonClient) redisson, options));
            }
            case ZOOKEEPER -> {
                requireLibrary("lock-zookeeper", OptionalLibrary.LOCK_ZOOKEEPER);
                Object curator = resolveBean(CuratorFramework.class);
                String root = properties.zookeeperRoot().strip();
                yield new StoreSelection(
                        "the application's CuratorFramework, under " + root,
                        () -> ZooKeeperLocks.connect((CuratorFramework) curator, root, options));
            }
            case JDBC -> selectJdbc(false, options);
            case JDBC_PESSIMISTIC -> selectJdbc(true, options);
        };
    }

    private StoreSelection selectRedis(LockOptions options) {
        requireLibrary("lock-redis", OptionalLibrary.LOCK_REDIS);
        Object details =
                isPresent(OptionalLibrary.BOOT_DATA_REDIS) ? RedisConnectionDetailsReader.findBean(beans) : null;
        if (details == null) {
            throw new IllegalStateException("holdfast.backend=redis needs Boot's Redis connection details. Add the"
                    + " dependency spring-boot-starter-data-redis, or set holdfast.url");
        }
        RedisSettings settings = RedisConnectionDetailsReader.read(details);
        // The details that Boot makes from the properties leave out the scheme of the URL.
        boolean tls = details.getClass().getSimpleName().startsWith("Properties")
                && environment.getProperty("spring.data.redis.url", "").strip().startsWith("rediss:");
        return new StoreSelection(
                settings + ", from the application's Redis settings",
                () -> Locks.connect(context -> settings.open(tls, context), options));
    }

    private StoreSelection selectJdbc(boolean pessimistic, LockOptions options) {
        boolean hasMySql = isPresent(OptionalLibrary.LOCK_JDBC);
        boolean hasPostgres = !pessimistic && isPresent(OptionalLibrary.LOCK_POSTGRESQL);
        if (!hasPostgres) {
            requireLibrary(
                    pessimistic ? "lock-jdbc" : "lock-jdbc, or for PostgreSQL dev.holdfast:lock-postgresql",
                    OptionalLibrary.LOCK_JDBC);
        }
        DataSource application = resolveBean(DataSource.class);
        Optional<DataSource> derived = isPresent(OptionalLibrary.HIKARI)
                ? LockConnectionPool.derive(application, pessimistic, properties.poolSize())
                : Optional.empty();
        if (derived.isPresent()) {
            ownPool = (AutoCloseable) derived.get();
        } else {
            LOGGER.log(
                    Level.WARNING,
                    "Locks share the application's DataSource, because a pool of their own can be made only from a"
                            + " HikariDataSource, and this is a "
                            + application.getClass().getName() + ". Callers that wait inside"
                            + " transactions can use up its connections, and holds are then lost. Set holdfast.url to avoid that");
        }
        DataSource source = derived.orElse(application);
        return new StoreSelection(
                "the database of the application's DataSource, with " + (pessimistic ? "pessimistic" : "optimistic")
                        + " locks",
                () -> pessimistic
                        ? JdbcLocks.pessimistic(source, options)
                        : Locks.connect(
                                context -> SqlStoreSelector.open(source, context, hasMySql, hasPostgres), options));
    }

    private boolean isPresent(OptionalLibrary library) {
        return library.isPresentIn(beans.getBeanClassLoader());
    }

    private void requireLibrary(String artifact, OptionalLibrary library) {
        if (!isPresent(library)) {
            throw new IllegalStateException("This holdfast.backend needs the dependency dev.holdfast:" + artifact);
        }
    }

    private <T> T resolveBean(Class<T> type) {
        NamedBeanHolder<T> bean;
        try {
            bean = beans.resolveNamedBean(type);
        } catch (NoSuchBeanDefinitionException e) {
            throw new IllegalStateException(
                    "This holdfast.backend needs one %s bean, or a @Primary one. Define it, or set holdfast.url"
                            .formatted(type.getSimpleName()),
                    e);
        }
        // The client releases its locks through that bean as it closes.
        beans.registerDependentBean(bean.getBeanName(), CLIENT_BEAN);
        return bean.getBeanInstance();
    }

    /** Spring calls this after it has closed the client, which depends on this bean. */
    @Override
    public void destroy() throws Exception {
        AutoCloseable pool = ownPool;
        if (pool != null) {
            pool.close();
        }
    }
}
