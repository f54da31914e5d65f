package dev.holdfast.torture.deployment;

import dev.holdfast.fixtures.RedisGroup;
import dev.holdfast.fixtures.RedisServer;
import dev.holdfast.fixtures.Server;
import dev.holdfast.torture.model.Fault;
import dev.holdfast.torture.util.Blocking;
import java.time.Duration;
import java.util.List;

/** The running servers of a set-up. */
public interface Deployment extends AutoCloseable {
    /** A deployment without servers. */
    Deployment NONE = new Deployment() {
        @Override
        public ClientNetwork newNetwork() {
            return ClientNetwork.forListedServers("", List.of());
        }

        @Override
        public void injectFault(Fault fault, Target target, Duration duration) {
            throw unsupportedFault(fault);
        }

        @Override
        public void ping() {}

        @Override
        public void close() {}
    };

    /** The pinned lock and its holder's network, which determine the server that a fault is injected into. */
    record Target(String lock, ClientNetwork network) {}

    /** Creates the relays for one client. */
    ClientNetwork newNetwork();

    /** Injects a server fault, and returns as soon as the store is available again. */
    void injectFault(Fault fault, Target target, Duration duration) throws Exception;

    /** Restores the redundant servers that the last fault left down. */
    default void repair() throws Exception {}

    /** Returns when the servers that a renewal needs have responded. Called by one thread, also during faults. */
    void ping() throws Exception;

    @Override
    void close();

    static void freeze(Server server, Duration duration) {
        server.freeze();
        Blocking.sleep(duration);
        server.resume();
    }

    static void restart(Server server, Duration downtime) {
        server.kill();
        Blocking.sleep(downtime);
        server.restart();
    }

    /** Restarts without downtime, so that holds are still valid while the store no longer has their claims. */
    static void restartEmpty(Server server, Duration pauseAfter) {
        server.restartEmpty();
        Blocking.sleep(pauseAfter);
    }

    /** Kills a Redis primary whose replica is {@code lag} behind, so that the failover loses writes. */
    static void killWithReplicaLag(RedisServer replica, RedisServer primary, Duration lag) {
        RedisGroup.freezeReplica(primary, replica);
        Blocking.sleep(lag);
        primary.kill();
        replica.resume();
    }

    static IllegalArgumentException unsupportedFault(Fault fault) {
        return new IllegalArgumentException("This deployment does not support fault " + fault);
    }
}
