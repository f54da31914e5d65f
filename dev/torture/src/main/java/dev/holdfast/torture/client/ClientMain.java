package dev.holdfast.torture.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.ClaimInfo;
import dev.holdfast.LockClient;
import dev.holdfast.torture.history.Event;
import dev.holdfast.torture.history.LineFormat;
import dev.holdfast.torture.history.StallMeter;
import dev.holdfast.torture.model.Stage;
import dev.holdfast.torture.model.Workload;
import dev.holdfast.torture.util.Blocking;
import dev.holdfast.torture.util.DaemonThreads;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A client JVM: one lock client, its workers, and a thread that interrupts them. */
public final class ClientMain {
    private static final int WORKER_COUNT = 3;
    private static final Duration INTERRUPT_INTERVAL = Duration.ofMillis(700);

    final String name;
    final DriverChannel channel;
    final PinRequest pinRequest = new PinRequest();
    final LockClient locks;
    volatile boolean stopping;

    private final ThreadLeakDetector leakDetector = new ThreadLeakDetector();
    private final List<Worker> workers = new ArrayList<>();
    private final List<Thread> workerThreads = new ArrayList<>();
    private final BurstWorker burstWorker;

    /** Null on release 0.1.0, which has only locks. */
    private final @Nullable CoordinationWorkers coordination;

    private ClientMain(ClientSettings settings, Random random) {
        name = settings.name();
        channel = new DriverChannel(name);
        burstWorker = new BurstWorker(this, new Random(random.nextLong()));
        locks = settings.connect();
        coordination = settings.stage() == Stage.RELEASED
                ? null
                : new CoordinationWorkers(locks, channel, settings.lease(), new Random(random.nextLong()));
    }

    /** Takes {@link ClientSettings} as its argument, and {@link Instruction}s on standard input. */
    public static void main(String[] arguments) throws IOException {
        ClientSettings settings = ClientSettings.parse(arguments[0]);
        Random random = new Random(settings.seed());
        ClientMain client = new ClientMain(settings, random);
        BufferedReader instructions = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        try (StallMeter _ = new StallMeter(client.name, () -> {}, client.channel::report)) {
            client.startThreads(random);
            instructions.lines().forEach(line -> client.handleInstruction(LineFormat.parse(Instruction.class, line)));
        }
        System.exit(0);
    }

    private void startThreads(Random random) {
        channel.reportReady();
        for (int i = 0; i < WORKER_COUNT; i++) {
            workers.add(new Worker(this, new Random(random.nextLong())));
            workerThreads.add(DaemonThreads.start("worker-" + i, workers.get(i)));
        }
        workerThreads.add(DaemonThreads.start("bursts", burstWorker));
        if (coordination != null) {
            workerThreads.addAll(coordination.start());
        }
        DaemonThreads.start("interrupter", () -> {
            while (!stopping) {
                Blocking.sleep(INTERRUPT_INTERVAL);
                workerThreads.get(random.nextInt(WORKER_COUNT)).interrupt();
            }
        });
    }

    private void handleInstruction(Instruction instruction) {
        switch (instruction) {
            case Instruction.CounterResponse response -> channel.completeCall(response);
            case Instruction.PinHold _ -> {
                pinRequest.open();
                wakeWorkers(null);
            }
            case Instruction.Wake wake -> wakeWorkers(wake.lockName());
            case Instruction.UnpinHold _ -> pinRequest.clear();
            case Instruction.Burst _ -> burstWorker.wake();
            case Instruction.ForceRelease(String lock) ->
                reportAsync(
                        () -> new Event.ForceReleased(lock, Blocking.retryWhileUnavailable(() -> forceRelease(lock))));
            case Instruction.Stop _ -> reportAsync(this::stopWorkers);
            case Instruction.ListClaims _ ->
                reportAsync(() -> checkLeaks("claims", () -> Blocking.retryWhileUnavailable(this::listClaims)));
            case Instruction.Close _ -> reportAsync(this::closeClient);
            case Instruction.RunSchedule _ ->
                throw new IllegalArgumentException("Only SchedulerMain takes " + instruction);
        }
    }

    private synchronized void wakeWorkers(@Nullable String lockName) {
        for (int i = 0; i < workers.size(); i++) {
            workers.get(i).wake(new Instruction.Wake(i == 0 ? lockName : null));
        }
    }

    /** Runs a slow instruction on its own thread, because workers need their counter responses meanwhile. */
    private void reportAsync(Supplier<Event> action) {
        DaemonThreads.start("instruction", () -> channel.report(action.get()));
    }

    private Event stopWorkers() {
        stopping = true;
        wakeWorkers(null);
        burstWorker.wake();
        if (coordination != null) {
            coordination.stop();
        }
        if (!Blocking.tryWaitUntil(() -> workerThreads.stream().noneMatch(Thread::isAlive))) {
            channel.report(new Event.Failed(name, "A worker thread did not stop within " + Blocking.TIMEOUT));
        }
        return new Event.Stopped(name);
    }

    private Event closeClient() {
        locks.close();
        return checkLeaks("threads", leakDetector::findLeakedThreads);
    }

    private int forceRelease(String lock) {
        int releasedCount = 0;
        for (ClaimInfo holder : locks.admin().inspect(lock).holders()) {
            releasedCount += locks.admin().forceRelease(lock, holder.id()) ? 1 : 0;
        }
        return releasedCount;
    }

    private Event checkLeaks(String kind, Supplier<List<String>> items) {
        return new Event.Leaked(
                name, kind, Blocking.tryWaitUntil(() -> items.get().isEmpty()) ? List.of() : items.get());
    }

    private List<String> listClaims() {
        return Stream.concat(BurstWorker.LOCKS.stream(), Workload.COORDINATION_NAMES.stream())
                .map(locks.admin()::inspect)
                .flatMap(lock -> Stream.concat(lock.holders().stream(), lock.waiters().stream()))
                .map(ClaimInfo::toString)
                .toList();
    }
}
