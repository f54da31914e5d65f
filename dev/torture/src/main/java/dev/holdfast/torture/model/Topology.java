package dev.holdfast.torture.model;

/** An arrangement of servers. */
public enum Topology {
    NONE,
    REDIS,
    REDIS_PAIR,
    REDIS_SENTINEL,
    REDIS_CLUSTER,
    ZOOKEEPER_ENSEMBLE,
    ZOOKEEPER_STANDALONE,
    MYSQL,
    MYSQL_PAIR,
    POSTGRESQL,
    POSTGRESQL_PAIR
}
