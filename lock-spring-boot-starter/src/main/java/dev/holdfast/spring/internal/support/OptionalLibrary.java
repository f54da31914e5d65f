package dev.holdfast.spring.internal.support;

import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** The libraries that an application may lack. Code must check for one before it loads a class that uses it. */
public enum OptionalLibrary {
    SPRING_TX("org.springframework.transaction.ConfigurableTransactionManager"),
    SPRING_JDBC("org.springframework.jdbc.datasource.ConnectionHolder"),
    SPRING_ORM("org.springframework.orm.jpa.JpaTransactionManager"),
    HIBERNATE("org.hibernate.Session"),
    HIKARI("com.zaxxer.hikari.HikariDataSource"),
    REACTOR("reactor.core.publisher.Mono"),
    COROUTINES_REACTOR("kotlinx.coroutines.reactor.MonoKt"),
    BOOT_DATA_REDIS("org.springframework.boot.data.redis.autoconfigure.DataRedisConnectionDetails"),
    LOCK_REDIS("dev.holdfast.redis.RedisLocks"),
    LOCK_REDISSON("dev.holdfast.redisson.RedissonLocks"),
    LOCK_ZOOKEEPER("dev.holdfast.zookeeper.ZooKeeperLocks"),
    LOCK_JDBC("dev.holdfast.jdbc.JdbcLocks"),
    LOCK_POSTGRESQL("dev.holdfast.postgresql.PostgresLocks");

    private final String className;

    OptionalLibrary(String className) {
        this.className = className;
    }

    /** Looks in the starter's own class loader. The result is not cached. */
    public boolean isPresent() {
        return isPresentIn(OptionalLibrary.class.getClassLoader());
    }

    public boolean isPresentIn(@Nullable ClassLoader classLoader) {
        return ClassUtils.isPresent(className, classLoader);
    }

    /** Returns whether {@code @WithLock(fence = true)} has the libraries that it needs. */
    public static boolean isFenceAvailable() {
        return SPRING_JDBC.isPresent() && (LOCK_JDBC.isPresent() || LOCK_POSTGRESQL.isPresent());
    }
}
