package dev.holdfast.torture.run;

import static java.util.Objects.requireNonNull;

import dev.holdfast.torture.client.ClientSettings;
import dev.holdfast.torture.client.Instruction;
import dev.holdfast.torture.client.SchedulerMain;
import dev.holdfast.torture.counter.Counters;
import dev.holdfast.torture.deployment.ClientNetworks;
import dev.holdfast.torture.deployment.Deployments;
import dev.holdfast.torture.history.Event;
import dev.holdfast.torture.history.Event.JobStep;
import dev.holdfast.torture.history.Event.SlotSchedule;
import dev.holdfast.torture.history.History;
import dev.holdfast.torture.model.Fault;
import dev.holdfast.torture.model.FaultEffect;
import dev.holdfast.torture.model.RunConfig;
import dev.holdfast.torture.model.Stage;
import dev.holdfast.torture.model.Workload;
import dev.holdfast.torture.model.Workload.JobMode;
import dev.holdfast.torture.util.Blocking;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Runs the same short jobs on three JVMs with skewed clocks, without faults or with kills, and records the history.
 *
 * <p>If all clocks were far apart, the fastest would start every slot without contention. So two clocks agree, and
 * their JVMs contend for each slot. The third is 20 s behind until it is corrected halfway through, and then contends
 * too.
 */
public final class SlotRun implements AutoCloseable {
    public static final Duration LEASE = Duration.ofSeconds(2);

    private static final long SLOT_MILLIS = 120;
    private static final long AHEAD_MILLIS = 10_000;
    private static final long BEHIND_MILLIS = 20_000;
    private static final long START_DELAY_MILLIS = 500;

    /** A killed runner's lock stays held for one lease. */
    private static final int LEASES_BETWEEN_KILLS = 2;

    private final RunConfig config;
    private final Path directory;
    private final History history;
    private final String url;
    private final Map<String, ClientProcess> processes = new ConcurrentHashMap<>();

    private SlotRun(RunConfig config, Path directory, History history, String url) {
        this.config = config;
        this.directory = directory;
        this.history = history;
        this.url = url;
    }

    public static List<Event> execute(RunConfig config, Path directory, int slotCount, boolean faultFree)
            throws IOException {
        try (History history = new History(Files.createDirectories(directory).resolve(History.FILE_NAME))) {
            history.add(new Event.Started(
                    config.setup().toString(), config.seed(), config.lease().toNanos(), false, List.of(), List.of()));
            try (Deployments deployments = new Deployments(config.setup());
                    ClientNetworks networks = deployments.newNetworks();
                    SlotRun run = new SlotRun(
                            config,
                            directory,
                            history,
                            networks.getUrl(config.setup().getOldStore()))) {
                run.runSlots(slotCount, faultFree);
            } catch (RuntimeException e) {
                history.add(new Event.Failed("driver", e.toString()));
            }
            return history.getEventsFrom(0);
        }
    }

    private void runSlots(int slotCount, boolean faultFree) {
        Workload.CLIENTS.forEach(this::launch);
        long startMillis = System.currentTimeMillis() + START_DELAY_MILLIS;
        long endMillis = startMillis + slotCount * SLOT_MILLIS;
        SlotSchedule schedule = new SlotSchedule(startMillis + AHEAD_MILLIS, SLOT_MILLIS, slotCount, faultFree);
        history.add(schedule);
        Workload.CLIENTS.forEach(name -> sendSchedule(schedule, name));
        Duration killInterval = config.lease().multipliedBy(LEASES_BETWEEN_KILLS);
        for (int killCount = 0;
                !faultFree && System.currentTimeMillis() + 2 * killInterval.toMillis() < endMillis;
                killCount++) {
            Blocking.sleep(killInterval);
            killNextRunner(killCount % 2 == 0 ? JobMode.UNTIL_DONE : JobMode.AT_MOST_ONCE, schedule);
        }
        Blocking.sleep(Duration.ofMillis(endMillis - System.currentTimeMillis()));
        Blocking.waitUntil(
                "every scheduler to reach the last slot",
                () -> History.filterByType(Event.Stopped.class, history.getEventsFrom(0))
                                .count()
                        >= Workload.CLIENTS.size());
    }

    /** Kills the next JVM that reports a start of the job, and restarts it. */
    private void killNextRunner(JobMode mode, SlotSchedule schedule) {
        String name = history.awaitEvent(
                        Event.Job.class, job -> job.mode() == mode && job.step() == JobStep.STARTED, () -> {})
                .client();
        long killNanos = System.nanoTime();
        getProcess(name).close();
        history.add(new Event.FaultStarted(
                killNanos, Fault.KILL_CLIENT, name, mode.jobName, FaultEffect.ENDS_HOLDS_SAFELY));
        launch(name);
        sendSchedule(schedule, name);
    }

    private void launch(String name) {
        ClientSettings settings = new ClientSettings(
                name,
                Stage.PLAIN,
                url,
                url,
                ClientSettings.NAMESPACE,
                config.lease().toNanos(),
                config.seed());
        List<String> command = ClientCommands.forCurrentVersion(SchedulerMain.class, List.of(), settings);
        history.awaitEvent(
                Event.Ready.class,
                () -> processes.put(name, new ClientProcess(name, command, directory, history, Counters.inMemory())));
    }

    private void sendSchedule(SlotSchedule schedule, String name) {
        long halfwayMillis = schedule.firstSlotMillis() - AHEAD_MILLIS + schedule.slotCount() * SLOT_MILLIS / 2;
        long behindMillis = name.equals(Workload.CLIENTS.getLast()) ? BEHIND_MILLIS : 0;
        getProcess(name).send(new Instruction.RunSchedule(schedule, AHEAD_MILLIS, behindMillis, halfwayMillis));
    }

    private ClientProcess getProcess(String name) {
        return requireNonNull(processes.get(name));
    }

    @Override
    public void close() {
        processes.values().forEach(ClientProcess::close);
    }
}
