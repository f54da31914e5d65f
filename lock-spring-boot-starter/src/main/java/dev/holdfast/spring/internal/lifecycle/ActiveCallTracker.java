package dev.holdfast.spring.internal.lifecycle;

import dev.holdfast.spring.internal.hold.HoldContext;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.context.SmartLifecycle;
import org.springframework.core.task.SimpleAsyncTaskExecutor;

/**
 * Delays shutdown until the locked calls have ended, if Spring will not. With virtual threads, Boot's scheduler and executor
 * are {@link SimpleAsyncTaskExecutor}s, which let their tasks continue while the client closes. Spring bounds the delay by its
 * timeout for a shutdown phase.
 */
public final class ActiveCallTracker implements SmartLifecycle {
    private final ListableBeanFactory beans;
    private final AtomicInteger activeCallCount = new AtomicInteger();
    private final AtomicReference<@Nullable Runnable> drainCallback = new AtomicReference<>();
    private volatile boolean started;

    public ActiveCallTracker(ListableBeanFactory beans) {
        this.beans = beans;
    }

    public void onCallStarted() {
        activeCallCount.incrementAndGet();
    }

    public void onCallEnded() {
        if (activeCallCount.decrementAndGet() == 0 && !started) {
            reportDrained();
        }
    }

    private void reportDrained() {
        Runnable callback = drainCallback.getAndSet(null);
        if (callback != null) {
            callback.run();
        }
    }

    @Override
    public void start() {
        started = true;
    }

    @Override
    public void stop() {
        started = false;
    }

    @Override
    public void stop(Runnable callback) {
        drainCallback.set(callback);
        stop();
        boolean closedByLockedCall = !HoldContext.getInvocations().isEmpty();
        if (activeCallCount.get() == 0
                || closedByLockedCall
                || beans.getBeanNamesForType(SimpleAsyncTaskExecutor.class, false, false).length == 0) {
            reportDrained();
        }
    }

    @Override
    public boolean isRunning() {
        return started;
    }

    /** After the web server and the executors have stopped, and before the connection factories of phase 0 do. */
    @Override
    public int getPhase() {
        return 1;
    }
}
