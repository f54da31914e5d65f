package dev.holdfast.torture.deployment;

import static java.util.Objects.requireNonNull;

import dev.holdfast.torture.model.Setup;
import dev.holdfast.torture.model.Store;
import dev.holdfast.torture.model.Topology;
import java.util.EnumMap;
import java.util.Map;

/** The deployments of all stores of a set-up. Two stores with the same topology share one deployment. */
public final class Deployments implements AutoCloseable {
    private final Map<Topology, Deployment> running = new EnumMap<>(Topology.class);

    public Deployments(Setup setup) {
        try {
            setup.getStores().forEach(store -> running.computeIfAbsent(store.topology(), _ -> start(store)));
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    private static Deployment start(Store store) {
        return switch (store.topology()) {
            case NONE -> Deployment.NONE;
            case REDIS -> ServerDeployment.startRedis();
            case REDIS_PAIR -> new RedisPairDeployment(store.waitsForReplica());
            case REDIS_SENTINEL -> new RedisSentinelDeployment();
            case REDIS_CLUSTER -> new RedisClusterDeployment(store.backend());
            case ZOOKEEPER_ENSEMBLE -> new ZooKeeperDeployment();
            case ZOOKEEPER_STANDALONE -> ServerDeployment.startZooKeeper();
            case MYSQL -> ServerDeployment.startMySql();
            case MYSQL_PAIR -> new MySqlPairDeployment();
            case POSTGRESQL -> ServerDeployment.startPostgres();
            case POSTGRESQL_PAIR -> new PostgresPairDeployment(store.waitsForReplica());
        };
    }

    public Deployment get(Store store) {
        return requireNonNull(running.get(store.topology()));
    }

    /** Creates the relays to all servers for one client. */
    public ClientNetworks newNetworks() {
        Map<Topology, ClientNetwork> networks = new EnumMap<>(Topology.class);
        running.forEach((topology, deployment) -> networks.put(topology, deployment.newNetwork()));
        return new ClientNetworks(networks);
    }

    public void repair() throws Exception {
        for (Deployment deployment : running.values()) {
            deployment.repair();
        }
    }

    public void ping() throws Exception {
        for (Deployment deployment : running.values()) {
            deployment.ping();
        }
    }

    @Override
    public void close() {
        running.values().forEach(Deployment::close);
    }
}
