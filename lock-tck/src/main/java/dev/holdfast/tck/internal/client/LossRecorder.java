package dev.holdfast.tck.internal.client;

import dev.holdfast.Hold;
import dev.holdfast.tck.internal.support.Expect;
import dev.holdfast.tck.internal.support.Stopwatch;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Records the calls of a hold's {@code onLost}. */
public final class LossRecorder {
    private final List<Stopwatch> callTimes = new CopyOnWriteArrayList<>();

    private LossRecorder() {}

    public static LossRecorder attachTo(Hold hold) {
        LossRecorder loss = new LossRecorder();
        hold.onLost(_ -> loss.callTimes.add(Stopwatch.start()));
        return loss;
    }

    public int callCount() {
        return callTimes.size();
    }

    /** Waits for the first call, and returns its time. */
    public Stopwatch awaitLoss(Duration timeout) throws Exception {
        Expect.waitUntil(timeout, "The holder had not been notified of its loss", () -> !callTimes.isEmpty());
        return callTimes.getFirst();
    }
}
