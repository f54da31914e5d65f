package dev.holdfast.torture.deployment;

import dev.holdfast.fixtures.MySqlServer;
import dev.holdfast.fixtures.PostgresServer;
import dev.holdfast.fixtures.RedisServer;
import dev.holdfast.fixtures.Server;
import dev.holdfast.fixtures.ZooKeeperServer;
import dev.holdfast.torture.history.StallMeter;
import dev.holdfast.torture.model.Fault;
import java.time.Duration;
import java.util.List;

/** A single server. */
record ServerDeployment(Server server, StallMeter.Probe probe, Runnable cleanUp) implements Deployment {
    /** Without these, most of the start-up time goes to memory and files that a run never uses. */
    static final List<String> LIGHTWEIGHT_MYSQL_ARGUMENTS =
            List.of("--performance-schema=OFF", "--innodb-buffer-pool-size=32M", "--skip-innodb-doublewrite");

    static Deployment startRedis() {
        RedisServer server = RedisServer.start();
        return new ServerDeployment(server, () -> server.send("PING"), () -> {});
    }

    static Deployment startZooKeeper() {
        ZooKeeperServer server = ZooKeeperServer.start();
        return new ServerDeployment(server, () -> requireServing(server), () -> {});
    }

    static Deployment startMySql() {
        return forDatabase(MySqlServer.start(LIGHTWEIGHT_MYSQL_ARGUMENTS.toArray(String[]::new)));
    }

    static Deployment startPostgres() {
        return forDatabase(PostgresServer.start());
    }

    private static Deployment forDatabase(Server server) {
        SqlPing ping = new SqlPing();
        return new ServerDeployment(server, () -> ping.send(server), ping::close);
    }

    static void requireServing(ZooKeeperServer server) {
        if (server.queryMode().isEmpty()) {
            throw new IllegalStateException(server + " is not serving clients");
        }
    }

    @Override
    public ClientNetwork newNetwork() {
        return ClientNetwork.forListedServers(server.url(), List.of(server));
    }

    @Override
    public void injectFault(Fault fault, Target target, Duration duration) {
        switch (fault) {
            case FREEZE_SERVER -> Deployment.freeze(server, duration);
            case RESTART_SERVER -> Deployment.restart(server, duration);
            case RESTART_EMPTY -> Deployment.restartEmpty(server, duration);
            default -> throw Deployment.unsupportedFault(fault);
        }
    }

    @Override
    public void ping() throws Exception {
        probe.run();
    }

    @Override
    public void close() {
        server.close();
        cleanUp.run();
    }
}
