package dev.holdfast.torture.model;

import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** The subject of one run: a store, or a move from one store to another. */
public enum Setup {
    REDIS(new Store(Backend.REDIS, Topology.REDIS)),
    REDIS_PAIR(new Store(Backend.REDIS, Topology.REDIS_PAIR)),
    REDIS_PAIR_REPLICAS(new Store(Backend.REDIS, Topology.REDIS_PAIR, true)),
    REDIS_SENTINEL(new Store(Backend.REDIS, Topology.REDIS_SENTINEL)),
    REDIS_SENTINEL_REPLICAS(new Store(Backend.REDIS, Topology.REDIS_SENTINEL, true)),
    REDIS_CLUSTER(new Store(Backend.REDIS, Topology.REDIS_CLUSTER)),
    REDISSON(new Store(Backend.REDISSON, Topology.REDIS)),
    REDISSON_PAIR(new Store(Backend.REDISSON, Topology.REDIS_PAIR)),
    REDISSON_PAIR_REPLICAS(new Store(Backend.REDISSON, Topology.REDIS_PAIR, true)),
    REDISSON_SENTINEL(new Store(Backend.REDISSON, Topology.REDIS_SENTINEL)),
    REDISSON_CLUSTER(new Store(Backend.REDISSON, Topology.REDIS_CLUSTER)),
    ZOOKEEPER(new Store(Backend.ZOOKEEPER, Topology.ZOOKEEPER_ENSEMBLE)),
    MYSQL_OPTIMISTIC(new Store(Backend.MYSQL_OPTIMISTIC, Topology.MYSQL)),
    MYSQL_OPTIMISTIC_PAIR(new Store(Backend.MYSQL_OPTIMISTIC, Topology.MYSQL_PAIR)),
    MYSQL_PESSIMISTIC(new Store(Backend.MYSQL_PESSIMISTIC, Topology.MYSQL)),
    MYSQL_PESSIMISTIC_PAIR(new Store(Backend.MYSQL_PESSIMISTIC, Topology.MYSQL_PAIR)),
    POSTGRESQL(new Store(Backend.POSTGRESQL, Topology.POSTGRESQL)),
    POSTGRESQL_PAIR(new Store(Backend.POSTGRESQL, Topology.POSTGRESQL_PAIR)),
    POSTGRESQL_PAIR_SYNC(new Store(Backend.POSTGRESQL, Topology.POSTGRESQL_PAIR, true)),
    MOVE_REDIS_ZOOKEEPER(REDIS.getOldStore(), new Store(Backend.ZOOKEEPER, Topology.ZOOKEEPER_STANDALONE)),
    MOVE_ZOOKEEPER_POSTGRESQL(MOVE_REDIS_ZOOKEEPER.getNewStore(), POSTGRESQL.getOldStore()),
    MOVE_MYSQL_REDIS(MYSQL_OPTIMISTIC.getOldStore(), REDIS.getOldStore()),
    MOVE_OPTIMISTIC_PESSIMISTIC(MYSQL_OPTIMISTIC.getOldStore(), MYSQL_PESSIMISTIC.getOldStore()),
    // Deliberately broken set-ups, which prove that the checker can fail.
    BROKEN(new Store(Backend.NO_EXCLUSION, Topology.NONE)),
    BROKEN_RENEWAL(new Store(Backend.LOSES_HOLDS, Topology.REDIS)),
    BROKEN_MARKS(new Store(Backend.INFLATES_MARKS, Topology.REDIS)),
    BROKEN_MOVE(MOVE_REDIS_ZOOKEEPER.getOldStore(), MOVE_REDIS_ZOOKEEPER.getNewStore());

    @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable, and so is Store.
    private final List<Store> stores;

    Setup(Store... stores) {
        this.stores = List.of(stores);
    }

    /** Returns all but the broken ones. */
    public static List<Setup> getCorrectSetups() {
        return Stream.of(values()).filter(setup -> !setup.isBroken()).toList();
    }

    /** Returns the one store, or the old and the new one of a move. */
    public List<Store> getStores() {
        return stores;
    }

    public Store getOldStore() {
        return stores.getFirst();
    }

    public Store getNewStore() {
        return stores.getLast();
    }

    public boolean isMove() {
        return stores.size() > 1;
    }

    public Duration getDefaultLease() {
        return stores.stream()
                .map(Store::getDefaultLease)
                .max(Comparator.naturalOrder())
                .orElseThrow();
    }

    public List<Fault> getFaults() {
        return isBroken()
                ? List.of(Fault.FREEZE_CLIENT)
                : stores.stream()
                        .flatMap(store -> store.getFaults().stream())
                        .distinct()
                        .toList();
    }

    public boolean isExpensive(Fault fault) {
        return stores.stream().anyMatch(store -> store.isExpensive(fault));
    }

    /** Returns the worst effect of {@code fault} over all stores. */
    public FaultEffect getEffect(Fault fault) {
        return FaultEffect.of(fault, stores);
    }

    /** Returns the relative share of run time. The ZooKeeper ensemble has the most faults, and the longest. */
    public int getWeight() {
        return this == ZOOKEEPER ? 6 : isMove() ? 3 : 2;
    }

    private boolean isBroken() {
        return name().startsWith("BROKEN");
    }

    /** Returns the name used on the command line. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
