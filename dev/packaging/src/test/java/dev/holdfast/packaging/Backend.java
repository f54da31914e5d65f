package dev.holdfast.packaging;

import dev.holdfast.fixtures.MySqlServer;
import dev.holdfast.fixtures.PostgresServer;
import dev.holdfast.fixtures.RedisServer;
import dev.holdfast.fixtures.Server;
import dev.holdfast.fixtures.ZooKeeperServer;

/** The published backends. */
enum Backend {
    REDIS("lock-redis", "jedis-"),
    REDISSON("lock-redisson", "redisson-"),
    MYSQL("lock-jdbc", "mysql-connector-"),
    POSTGRESQL("lock-postgresql", "postgresql-"),
    ZOOKEEPER("lock-zookeeper", "curator-");

    final String artifact;
    /** The start of the file name of the store's client library. */
    final String clientJarPrefix;

    Backend(String artifact, String clientJarPrefix) {
        this.artifact = artifact;
        this.clientJarPrefix = clientJarPrefix;
    }

    Server startServer() {
        return switch (this) {
            case REDIS, REDISSON -> RedisServer.start();
            case MYSQL -> MySqlServer.start();
            case POSTGRESQL -> PostgresServer.start();
            case ZOOKEEPER -> ZooKeeperServer.start();
        };
    }

    String getUrl(Server server) {
        return this == REDISSON ? "redisson://" + server.hostAndPort() : server.url();
    }

    /** ZooKeeper's two jars have split packages, so its dependencies must stay on the class path. */
    boolean supportsModulePath(String jarName) {
        return this != ZOOKEEPER || jarName.matches("(lock|jspecify)-.*");
    }
}
