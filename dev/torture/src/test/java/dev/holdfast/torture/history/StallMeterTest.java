package dev.holdfast.torture.history;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.torture.check.TimeInterval;
import dev.holdfast.torture.util.Blocking;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class StallMeterTest {
    private final List<Event> events = new CopyOnWriteArrayList<>();

    @Test
    void closeReportsProbeInProgress() {
        CompletableFuture<Long> probeStart = new CompletableFuture<>();
        StallMeter meter = new StallMeter(
                "a",
                () -> {
                    probeStart.complete(System.nanoTime());
                    Thread.sleep(300);
                },
                events::add);
        long start = probeStart.join();
        meter.close();
        assertThat(new TimeInterval(start, start + 300_000_000).getCoveredNanos(getStalls()))
                .isEqualTo(300_000_000);
    }

    @Test
    void failedProbesProduceContiguousStalls() {
        StallMeter meter = new StallMeter("a", () -> Integer.parseInt("down"), events::add);
        Blocking.waitUntil("three stalls", () -> events.size() >= 3);
        meter.close();
        TimeInterval all = new TimeInterval(
                getStalls().getFirst().startNanos(), getStalls().get(2).endNanos());
        assertThat(all.getCoveredNanos(getStalls())).isEqualTo(all.endNanos() - all.startNanos());
    }

    private List<TimeInterval> getStalls() {
        return History.filterByType(Event.Stalled.class, events)
                .map(stall -> new TimeInterval(stall.startNanos(), stall.endNanos()))
                .toList();
    }
}
