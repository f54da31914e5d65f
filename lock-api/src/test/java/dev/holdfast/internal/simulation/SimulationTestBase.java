package dev.holdfast.internal.simulation;

import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.internal.client.DefaultLockClient;
import dev.holdfast.internal.concurrent.Scheduler;
import dev.holdfast.internal.lock.LockEngine;
import dev.holdfast.internal.memory.MemoryServer;
import java.time.Duration;
import java.util.function.ToLongFunction;
import java.util.logging.Level;
import java.util.logging.Logger;

/** Clients of one store in one {@link Simulation}. */
public class SimulationTestBase {
    public static final Duration LEASE = Duration.ofSeconds(4);
    public static final Duration TIMEOUT = Duration.ofMillis(300);
    public static final LockOptions OPTIONS =
            LockOptions.defaults().withLease(LEASE).withStoreTimeout(TIMEOUT);

    /** Kept, since the logging framework forgets a logger's level along with the logger. */
    private static final Logger LOG = Logger.getLogger("dev.holdfast");

    public record Client(String name, LockClient locks, LockEngine engine, SimulatedNetwork network) {}

    public final Simulation simulation;
    final MemoryServer server;

    public SimulationTestBase() {
        this(0, Simulation::nanoTime);
    }

    public SimulationTestBase(long seed, ToLongFunction<Simulation> storeClock) {
        disableLogging();
        simulation = new Simulation(seed);
        server = new MemoryServer(() -> storeClock.applyAsLong(simulation));
    }

    public static void disableLogging() {
        LOG.setLevel(Level.OFF);
    }

    public Client newClient(String name) {
        return newClient(name, OPTIONS);
    }

    public Client newClient(String name, LockOptions options) {
        return newClient(name, options, Integer.MAX_VALUE, simulation);
    }

    public Client newBatchingClient(String name, LockOptions options) {
        return newClient(name, options, 2, simulation);
    }

    public Client newClient(String name, LockOptions options, int callsBeforeBatching, Scheduler scheduler) {
        LockEngine engine = LockEngine.open(
                context -> new SimulatedNetwork(simulation, server, context, callsBeforeBatching),
                options.withClientName(name),
                name,
                scheduler);
        return new Client(name, new DefaultLockClient(engine), engine, (SimulatedNetwork) engine.getStore());
    }
}
