package dev.holdfast.torture.run;

import dev.holdfast.torture.check.Episode;
import dev.holdfast.torture.check.FaultPeriod;
import dev.holdfast.torture.check.Recovery;
import dev.holdfast.torture.check.SurvivalCheck;
import dev.holdfast.torture.client.Instruction;
import dev.holdfast.torture.counter.Counters;
import dev.holdfast.torture.counter.DatabaseFence;
import dev.holdfast.torture.counter.Fence;
import dev.holdfast.torture.counter.FencedCounter;
import dev.holdfast.torture.deployment.ClientNetwork;
import dev.holdfast.torture.deployment.Deployment;
import dev.holdfast.torture.deployment.Deployments;
import dev.holdfast.torture.history.Event;
import dev.holdfast.torture.history.Event.FaultStarted;
import dev.holdfast.torture.history.Event.Granted;
import dev.holdfast.torture.history.Event.Started;
import dev.holdfast.torture.history.History;
import dev.holdfast.torture.history.StallMeter;
import dev.holdfast.torture.model.Fault;
import dev.holdfast.torture.model.FaultEffect;
import dev.holdfast.torture.model.RunConfig;
import dev.holdfast.torture.model.Workload;
import dev.holdfast.torture.run.FaultSchedule.PlannedFault;
import dev.holdfast.torture.run.Rollout.TargetedFault;
import dev.holdfast.torture.util.Blocking;
import dev.holdfast.torture.util.DaemonThreads;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;

/**
 * Starts a set-up's servers and clients, runs episodes, and records the history.
 *
 * <p>In each episode one client pins a hold between its read and its write, another client waits for that lock, and one
 * or two faults are injected. The hold is then unpinned, and the run waits for recovery.
 *
 * <p>Invariants: episodes never overlap, so each anomaly can be attributed to the faults of one episode. {@code
 * FaultStarted} is recorded before a fault has any effect, and {@code FaultEnded} after the store is available again,
 * so the recorded period contains the real one.
 */
public final class Run {
    /** The maximum number of episodes that a run adds to obtain a conclusive survival check. */
    private static final int MAX_EXTRA_EPISODES = 30;

    private static final int EPISODES_PER_BURST = 5;
    private static final Duration WAKE_INTERVAL = Duration.ofMillis(600);

    private final RunConfig config;
    private final History history;
    private final Deployments deployments;
    private final ClientGroup clients;
    private final Counters counters;
    private final Rollout rollout;

    // Confined to the run's thread.
    private int episodeCount;
    /** The history index at which the last episode began. */
    private int episodeStartIndex;

    private Run(
            RunConfig config,
            History history,
            Deployments deployments,
            ClientGroup clients,
            Counters counters,
            Rollout rollout) {
        this.config = config;
        this.history = history;
        this.deployments = deployments;
        this.clients = clients;
        this.counters = counters;
        this.rollout = rollout;
    }

    /**
     * Runs until {@code progress} reaches {@code endProgress}, and returns the history. The history file and the
     * clients' logs remain in {@code directory}.
     */
    public static List<Event> execute(RunConfig config, Path directory, Progress progress, double endProgress)
            throws IOException {
        Rollout rollout = new Rollout(config.setup(), config.seed());
        try (History history = new History(Files.createDirectories(directory).resolve(History.FILE_NAME))) {
            history.add(new Started(
                    config.setup().toString(),
                    config.seed(),
                    config.lease().toNanos(),
                    config.promisesSurvival(),
                    Workload.CLIENTS,
                    Workload.LOCKS));
            try (Progress.StartupPermit startupPermit = progress.acquireStartupPermit();
                    Counters counters = new Counters(config.setup().isMove() ? new DatabaseFence() : Fence.inMemory());
                    Deployments deployments = new Deployments(config.setup());
                    ClientGroup clients = new ClientGroup(config, directory, history, counters, rollout)) {
                Run run = new Run(config, history, deployments, clients, counters, rollout);
                run.startClients();
                startupPermit.release();
                run.runEpisodes(progress, endProgress);
                run.awaitCoordination();
                clients.requireRelaysInUse();
                clients.stopAndCheckLeaks();
            } catch (Exception e) {
                history.add(new Event.Failed("driver", e.toString()));
            }
            return history.getEventsFrom(0);
        }
    }

    private void startClients() {
        long startNanos = System.nanoTime();
        clients.start(deployments);
        awaitGrants(0, startNanos, "start-up");
        clients.requireRelaysInUse();
    }

    private void runEpisodes(Progress progress, double endProgress) throws Exception {
        FaultSchedule schedule = new FaultSchedule(config, Workload.CLIENTS.size());
        double startProgress = progress.getFraction();
        int extraEpisodeCount = 0;
        do {
            if (episodeCount > 0
                    && !schedule.isResetPending()
                    && rollout.isStepDue(progress.getFractionBetween(startProgress, endProgress))) {
                awaitCoordination();
                clients.redeploy(rollout.advanceStep());
            }
            List<PlannedFault> plannedFaults = schedule.nextEpisode();
            progress.addFaults(plannedFaults.size());
            runEpisode(plannedFaults);
        } while (schedule.isResetPending()
                || !rollout.isFinished()
                || progress.getFraction() < endProgress
                || (extraEpisodeCount++ < MAX_EXTRA_EPISODES && lacksConclusiveEpisode()));
    }

    private boolean lacksConclusiveEpisode() {
        return config.promisesSurvival()
                && SurvivalCheck.checkEpisodes(
                                history.getEventsFrom(0), config.lease().toNanos())
                        .stream()
                        .noneMatch(episodeResult -> episodeResult.result().isConclusive());
    }

    private void runEpisode(List<PlannedFault> plannedFaults) throws Exception {
        int holderIndex = plannedFaults.getFirst().clientIndex();
        episodeStartIndex = history.size();
        try (StallMeter _ = new StallMeter(StallMeter.STORE, deployments::ping, history::add)) {
            String lock = history.awaitEvent(
                            Event.HoldPinned.class, () -> clients.send(holderIndex, new Instruction.PinHold()))
                    .lock();
            startContention(holderIndex, lock);
            List<CompletableFuture<FaultPeriod>> faults = new ArrayList<>();
            for (PlannedFault plannedFault : plannedFaults) {
                TargetedFault targetedFault = rollout.chooseTarget(plannedFault);
                faults.add(DaemonThreads.callAsync("fault", () -> injectAndRecord(plannedFault, targetedFault, lock)));
            }
            CompletableFuture.allOf(faults.toArray(CompletableFuture<?>[]::new)).join();
            SurvivalCheck.getRequiredValidityNanos(
                            Episode.parseAll(history.getEventsFrom(episodeStartIndex))
                                    .getFirst(),
                            config.lease().toNanos())
                    .ifPresent(requiredNanos -> Blocking.sleep(Duration.ofNanos(requiredNanos - System.nanoTime())));
        }
        int startIndex = history.size();
        long unpinNanos = System.nanoTime();
        history.add(new Event.HoldUnpinned(unpinNanos));
        clients.send(holderIndex, new Instruction.UnpinHold());
        deployments.repair();
        awaitGrants(startIndex, unpinNanos, plannedFaults.toString());
    }

    /**
     * Makes another client wait for the pinned lock, and periodically makes the holder send batches during the fault.
     */
    private void startContention(int holderIndex, String lock) {
        episodeCount++;
        clients.send((holderIndex + 1 + episodeCount % 2) % Workload.CLIENTS.size(), new Instruction.Wake(lock));
        if (episodeCount % EPISODES_PER_BURST == 0) {
            clients.send(holderIndex, new Instruction.Burst());
        }
    }

    private FaultPeriod injectAndRecord(PlannedFault plannedFault, TargetedFault targetedFault, String lock)
            throws Exception {
        Blocking.sleep(plannedFault.delay());
        FaultEffect effect = targetedFault.effect();
        FaultStarted start = new FaultStarted(
                System.nanoTime(),
                targetedFault.fault(),
                Workload.CLIENTS.get(plannedFault.clientIndex()),
                lock,
                effect);
        history.add(start);
        if (effect.resetsTokens()) {
            counters.forEach(FencedCounter::suspend);
        }
        injectFault(plannedFault, targetedFault, lock);
        long endNanos = System.nanoTime();
        history.add(new Event.FaultEnded(endNanos, targetedFault.fault()));
        if (effect.resetsTokens()) {
            counters.forEach(counter -> counter.reset(endNanos));
        }
        return new FaultPeriod(start, endNanos);
    }

    private void injectFault(PlannedFault plannedFault, TargetedFault targetedFault, String lock) throws Exception {
        if (targetedFault.fault().affectsOneClient()) {
            clients.injectFault(targetedFault.fault(), plannedFault.clientIndex(), plannedFault.duration());
        } else if (targetedFault.fault() == Fault.FORCE_RELEASE) {
            int operatorIndex = (plannedFault.clientIndex() + 1) % Workload.CLIENTS.size();
            history.awaitEvent(
                    Event.ForceReleased.class, () -> clients.send(operatorIndex, new Instruction.ForceRelease(lock)));
            Blocking.sleep(plannedFault.duration());
        } else {
            ClientNetwork holderNetwork =
                    clients.getNetworks(plannedFault.clientIndex()).getNetwork(targetedFault.store());
            deployments
                    .get(targetedFault.store())
                    .injectFault(
                            targetedFault.fault(), new Deployment.Target(lock, holderNetwork), plannedFault.duration());
        }
    }

    private void awaitGrants(int startIndex, long afterNanos, String cause) {
        BooleanSupplier recovered = () -> Recovery.measureTime(
                        history.getEventsFrom(startIndex), afterNanos, Workload.CLIENTS, Workload.LOCKS)
                .isPresent();
        Blocking.waitUntil("every client and lock to have a grant after " + cause, () -> {
            if (recovered.getAsBoolean()) {
                return true;
            }
            clients.wakeAll();
            return Blocking.tryWaitUntil(WAKE_INTERVAL, recovered);
        });
    }

    /** A liveness check: a store that never grants a job, term or permit would pass all of their safety checks. */
    private void awaitCoordination() {
        for (String name : rollout.hasOnlyLocks() ? List.<String>of() : Workload.COORDINATION_NAMES) {
            Blocking.waitUntil(
                    "a grant of " + name,
                    () -> History.filterByType(Granted.class, history.getEventsFrom(episodeStartIndex))
                            .anyMatch(grant -> grant.lock().equals(name)));
        }
    }
}
