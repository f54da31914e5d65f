package dev.holdfast.torture.run;

import dev.holdfast.LockOptions;
import dev.holdfast.Moves;
import dev.holdfast.tck.TcpRelay;
import dev.holdfast.torture.client.ClientMain;
import dev.holdfast.torture.client.ClientSettings;
import dev.holdfast.torture.client.Instruction;
import dev.holdfast.torture.counter.Counters;
import dev.holdfast.torture.deployment.ClientNetworks;
import dev.holdfast.torture.deployment.Deployments;
import dev.holdfast.torture.history.Event;
import dev.holdfast.torture.history.Event.Granted;
import dev.holdfast.torture.history.History;
import dev.holdfast.torture.model.Fault;
import dev.holdfast.torture.model.RunConfig;
import dev.holdfast.torture.model.Setup;
import dev.holdfast.torture.model.Stage;
import dev.holdfast.torture.model.Store;
import dev.holdfast.torture.model.Workload;
import dev.holdfast.torture.util.Blocking;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;

/** The client JVMs of a run and their networks. Injects the faults that affect one client. */
final class ClientGroup implements AutoCloseable {
    private static final int TRAINING_GRANT_COUNT = 20;

    private final RunConfig config;
    private final Path directory;
    private final History history;
    private final Counters counters;
    private final Rollout rollout;
    private final Random seeds;
    private final List<ClientNetworks> networks = new CopyOnWriteArrayList<>();
    private final List<ClientProcess> processes = new CopyOnWriteArrayList<>();

    private volatile List<String> archiveOptions = List.of();
    /** The N of {@code move:N:} and {@code shift:N:}. */
    private volatile long tokenOffset;

    ClientGroup(RunConfig config, Path directory, History history, Counters counters, Rollout rollout) {
        this.config = config;
        this.directory = directory;
        this.history = history;
        this.counters = counters;
        this.rollout = rollout;
        this.seeds = new Random(config.seed());
    }

    void start(Deployments deployments) {
        if (config.setup().isMove()) {
            tokenOffset = planMove(deployments);
        }
        archiveOptions =
                ClassArchives.getJvmOptions(config.setup(), options -> runTrainingClient(deployments, options));
        for (int i = 0; i < Workload.CLIENTS.size(); i++) {
            networks.add(deployments.newNetworks());
            processes.add(launch(i));
        }
    }

    ClientNetworks getNetworks(int clientIndex) {
        return networks.get(clientIndex);
    }

    void requireRelaysInUse() {
        if (networks.stream().anyMatch(ClientNetworks::areBypassed)) {
            throw new IllegalStateException(
                    "A client has no connection through its relays, so network faults would not affect it");
        }
    }

    void send(int clientIndex, Instruction instruction) {
        processes.get(clientIndex).send(instruction);
    }

    void wakeAll() {
        processes.forEach(process -> process.send(new Instruction.Wake(null)));
    }

    /** Injects a fault that {@linkplain Fault#affectsOneClient affects one client}, and returns when it has ended. */
    void injectFault(Fault fault, int clientIndex, Duration duration) {
        switch (fault) {
            case KILL_CLIENT -> {
                processes.get(clientIndex).close();
                history.awaitEvent(
                        Event.Ready.class,
                        ready -> ready.client().equals(Workload.CLIENTS.get(clientIndex)),
                        () -> processes.set(clientIndex, launch(clientIndex)));
            }
            case FREEZE_CLIENT -> processes.get(clientIndex).freeze(duration);
            case CUT_NETWORK -> getNetworks(clientIndex).injectFault(TcpRelay::cut, duration);
            case DROP_REPLIES -> getNetworks(clientIndex).injectFault(TcpRelay::dropReplies, duration);
            case RESET_CONNECTIONS -> getNetworks(clientIndex).injectFault(TcpRelay::refuse, duration);
            case SILENCE_CONNECTIONS ->
                getNetworks(clientIndex).injectFault(TcpRelay::silenceOpenConnections, Duration.ZERO);
            default -> throw new IllegalArgumentException(fault + " is not a client fault");
        }
    }

    /** Shuts a client down cleanly and launches it at its new stage. It connects during the next episode. */
    void redeploy(Rollout.Step step) {
        int clientIndex = step.clientIndex();
        history.awaitEvent(Event.Stopped.class, () -> send(clientIndex, new Instruction.Stop()));
        closeAndCheckLeaks(clientIndex);
        processes.get(clientIndex).close();
        history.add(new Event.Redeployed(System.nanoTime(), Workload.CLIENTS.get(clientIndex), step.stage()));
        processes.set(clientIndex, launch(clientIndex));
    }

    /**
     * Lists claims before closing the clients, because closing would release a leaked claim that is still being
     * renewed.
     */
    void stopAndCheckLeaks() {
        int startIndex = history.size();
        processes.forEach(process -> process.send(new Instruction.Stop()));
        Blocking.tryWaitUntil(
                Blocking.TIMEOUT.multipliedBy(2),
                () -> History.filterByType(Event.Stopped.class, history.getEventsFrom(startIndex))
                                .count()
                        == processes.size());
        for (ClientProcess process : processes) {
            history.awaitEvent(Event.Leaked.class, () -> process.send(new Instruction.ListClaims()));
        }
        for (int i = 0; i < processes.size(); i++) {
            closeAndCheckLeaks(i);
        }
    }

    @Override
    public void close() {
        processes.forEach(ClientProcess::close);
        networks.forEach(ClientNetworks::close);
    }

    private void closeAndCheckLeaks(int clientIndex) {
        ClientNetworks clientNetworks = getNetworks(clientIndex);
        history.awaitEvent(Event.Leaked.class, () -> send(clientIndex, new Instruction.Close()));
        Blocking.tryWaitUntil(() -> clientNetworks.listConnections().isEmpty());
        history.add(
                new Event.Leaked(Workload.CLIENTS.get(clientIndex), "connections", clientNetworks.listConnections()));
    }

    private long planMove(Deployments deployments) {
        LockOptions options = LockOptions.defaults().withNamespace(ClientSettings.NAMESPACE);
        try (ClientNetworks clientNetworks = deployments.newNetworks()) {
            return Blocking.retryWhileUnavailable(() -> Moves.plan(
                    buildUrl(config.setup().getOldStore(), clientNetworks, options.namespace()),
                    buildUrl(config.setup().getNewStore(), clientNetworks, options.namespace()),
                    options));
        }
    }

    /** Runs one client briefly so that it loads its classes. It has a separate namespace, history and counters. */
    private void runTrainingClient(Deployments deployments, List<String> options) {
        String name = "training";
        Stage stage = config.setup().isMove() ? Stage.BRIDGE : Stage.PLAIN;
        try (History trainingHistory = new History(directory.resolve(name + ".txt"));
                ClientNetworks clientNetworks = deployments.newNetworks();
                ClientProcess process = new ClientProcess(
                        name,
                        ClientCommands.forCurrentVersion(
                                ClientMain.class, options, createSettings(name, stage, clientNetworks, name, 0)),
                        directory,
                        trainingHistory,
                        Counters.inMemory())) {
            Blocking.waitUntil("the training client to acquire locks", () -> {
                process.send(new Instruction.Wake(null));
                return History.filterByType(Granted.class, trainingHistory.getEventsFrom(0))
                                .count()
                        >= TRAINING_GRANT_COUNT;
            });
            trainingHistory.awaitEvent(Event.Stopped.class, () -> process.send(new Instruction.Stop()));
            process.shutDown();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private ClientProcess launch(int clientIndex) {
        String name = Workload.CLIENTS.get(clientIndex);
        Stage stage = rollout.getStage(clientIndex);
        ClientSettings settings =
                createSettings(name, stage, getNetworks(clientIndex), ClientSettings.NAMESPACE, seeds.nextLong());
        List<String> command = stage == Stage.RELEASED
                ? ClientCommands.forFirstRelease(config.setup().getOldStore().backend(), settings)
                : ClientCommands.forCurrentVersion(ClientMain.class, archiveOptions, settings);
        return new ClientProcess(name, command, directory, history, counters);
    }

    private ClientSettings createSettings(
            String name, Stage stage, ClientNetworks clientNetworks, String namespace, long seed) {
        String oldUrl = buildUrl(config.setup().getOldStore(), clientNetworks, namespace);
        String newUrl = buildUrl(config.setup().getNewStore(), clientNetworks, namespace);
        return new ClientSettings(
                name,
                stage,
                stage.buildUrl(oldUrl, newUrl, tokenOffset),
                oldUrl,
                namespace,
                config.lease().toNanos(),
                seed);
    }

    /** A MySQL namespace is either optimistic or pessimistic, so a move between them in one database needs two. */
    private String buildUrl(Store store, ClientNetworks clientNetworks, String namespace) {
        boolean sharesDatabase = config.setup() == Setup.MOVE_OPTIMISTIC_PESSIMISTIC;
        return clientNetworks.getUrl(store) + (sharesDatabase ? "&namespace=" + namespace + "-" + store.backend() : "");
    }
}
