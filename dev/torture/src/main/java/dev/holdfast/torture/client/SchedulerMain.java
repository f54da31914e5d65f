package dev.holdfast.torture.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.DistributedJob;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.torture.client.Instruction.RunSchedule;
import dev.holdfast.torture.history.Event;
import dev.holdfast.torture.history.Event.SlotSchedule;
import dev.holdfast.torture.history.LineFormat;
import dev.holdfast.torture.model.Workload.JobMode;
import dev.holdfast.torture.util.Blocking;
import dev.holdfast.torture.util.DaemonThreads;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;

/** A client JVM of a {@code SlotRun}: a scheduler with a skewed clock, which tries every slot of two jobs. */
public final class SchedulerMain {
    /** The number of past slots to retry after a restart. It may have started them before it was killed. */
    private static final int CATCH_UP_SLOTS = 40;

    private static final int WARM_UP_RUNS = 5;

    private SchedulerMain() {}

    /** Takes {@link ClientSettings} as its argument, and a {@link RunSchedule} on standard input. */
    public static void main(String[] arguments) throws IOException, InterruptedException {
        ClientSettings settings = ClientSettings.parse(arguments[0]);
        DriverChannel channel = new DriverChannel(settings.name());
        LockClient locks = settings.connect();
        warmUp(locks.job("warm-up of " + settings.name()));
        channel.reportReady();
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        RunSchedule instruction = (RunSchedule) LineFormat.parse(Instruction.class, input.readLine());
        List<Thread> threads = Stream.of(JobMode.AT_MOST_ONCE, JobMode.UNTIL_DONE)
                .map(mode -> DaemonThreads.start(
                        mode.jobName,
                        () -> runSchedule(instruction, new JobRunner(locks, mode, channel, settings.lease()))))
                .toList();
        for (Thread thread : threads) {
            thread.join();
        }
        channel.report(new Event.Stopped(settings.name()));
        while (input.readLine() != null) {
            // Stay alive until the driver closes standard input.
        }
        System.exit(0);
    }

    /** A cold JVM's first run would outlast several slots. */
    private static void warmUp(DistributedJob job) {
        for (int i = 0; i < WARM_UP_RUNS; i++) {
            Blocking.retryWhileUnavailable(() -> job.tryStart(Instant.now())).ifPresent(Hold::close);
        }
    }

    private static void runSchedule(RunSchedule instruction, JobRunner runner) {
        SlotSchedule schedule = instruction.schedule();
        long dueIndex = (getSkewedMillis(instruction) - schedule.firstSlotMillis()) / schedule.slotMillis();
        for (long i = Math.max(0, dueIndex - CATCH_UP_SLOTS); i < schedule.slotCount(); i++) {
            long slot = schedule.firstSlotMillis() + i * schedule.slotMillis();
            for (long delayMillis = slot - getSkewedMillis(instruction);
                    delayMillis > 0;
                    delayMillis = slot - getSkewedMillis(instruction)) {
                Blocking.sleep(Duration.ofMillis(delayMillis));
            }
            runner.trySlot(slot, false);
        }
    }

    private static long getSkewedMillis(RunSchedule instruction) {
        long nowMillis = System.currentTimeMillis();
        return nowMillis
                + instruction.aheadMillis()
                - (nowMillis < instruction.correctAtMillis() ? instruction.behindMillis() : 0);
    }
}
