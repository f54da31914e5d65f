package dev.holdfast.spring;

import static dev.holdfast.spring.Contexts.TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.spring.internal.scheduling.TriggerInfo;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.scheduling.annotation.Scheduled;

/** Jobs with a fixed rate or delay. */
class PeriodicJobTest {
    private static final Duration PERIOD = Duration.ofSeconds(60);
    private static final int PERIODS = 1_000;

    @AutoClose
    private final Fleet fleet = new Fleet();

    static class AtRate extends RunOnceTest.Job {
        @Scheduled(fixedRateString = "${period}", timeUnit = TimeUnit.MINUTES)
        @RunOnce("poll")
        public void run() throws Exception {
            work.run();
        }
    }

    static class WithDelay extends RunOnceTest.Job {
        @Scheduled(fixedDelayString = "${period}")
        @RunOnce("poll")
        public void run() throws Exception {
            work.run();
        }
    }

    @ParameterizedTest
    @ValueSource(classes = {AtRate.class, WithDelay.class})
    void laterNodeDoesNotRepeatRun(Class<?> job) {
        for (int node = 0; node < 3; node++) {
            fleet.startAt(Instant.now(), job, "period=PT1H").periodic.getFirst().run();
        }
        assertThat(fleet.work.runs).hasValue(1);
    }

    @Test
    void onlyLastRunnerMayRunEarly() {
        Runnable first = fleet.startAt(Instant.now(), AtRate.class, "period=1500ms")
                .periodic
                .getFirst();
        // A longer period, so that no pause of this test can make the second node's run due.
        Runnable second =
                fleet.startAt(Instant.now(), AtRate.class, "period=60").periodic.getFirst();
        first.run();
        Instant early = fleet.lastStart("poll").plusMillis(1_100);
        await().atMost(TIMEOUT).until(() -> Instant.now().isAfter(early));
        second.run();
        assertThat(fleet.work.runs).hasValue(1);
        first.run();
        assertThat(fleet.work.runs).hasValue(2);
    }

    @Test
    void fixedDelayCountsFromEndOfLongRun() {
        List<Instant> ends = new ArrayList<>();
        fleet.work.body = () -> {
            Instant start = fleet.lastStart("poll");
            await().atMost(TIMEOUT).until(() -> Instant.now().isAfter(start.plusMillis(200)));
            return ends.add(start.plusMillis(200));
        };
        fleet.startAt(Instant.now(), WithDelay.class, "period=500")
                .periodic
                .getFirst()
                .run();
        assertThat(fleet.lastStart("poll")).isAfterOrEqualTo(ends.getFirst());
    }

    /** Simulates the gaps against a mark, with every trigger up to a quarter of the period late. */
    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 50})
    void runFrequencyIsIndependentOfNodeCount(int nodes) {
        record Turn(long at, TriggerInfo.Periodic node) {}
        Random random = new Random(nodes);
        long period = PERIOD.toMillis();
        List<Turn> entries = new ArrayList<>();
        for (int node = 0; node < nodes; node++) {
            TriggerInfo.Periodic firing = new TriggerInfo.Periodic("poll", PERIOD, false);
            for (int i = 0; i < PERIODS; i++) {
                entries.add(new Turn(i * period + node * period / nodes + random.nextLong(period / 4), firing));
            }
        }
        entries.sort(Comparator.comparingLong(Turn::at));
        long lastStart = -period;
        int runs = 0;
        for (Turn entry : entries) {
            boolean due = entry.at() - lastStart >= entry.node().getGap().toMillis();
            entry.node().setRanLast(due);
            if (due) {
                lastStart = entry.at();
                runs++;
            }
        }
        assertThat(runs).isBetween(nodes == 1 ? PERIODS : PERIODS * 9 / 10, PERIODS * 11 / 10);
    }
}
