package dev.holdfast.internal.concurrent;

import java.util.concurrent.FutureTask;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A task that a platform thread runs while the virtual thread that submitted it waits. */
final class DelegatedTask<T extends @Nullable Object> extends FutureTask<T> {
    private final BlockingResult<Boolean> finished;

    private DelegatedTask(Scheduler scheduler, Supplier<T> task) {
        super(task::get);
        finished = new BlockingResult<>(scheduler);
    }

    static <T extends @Nullable Object> T call(Scheduler scheduler, Scheduler.ExecutorKind kind, Supplier<T> task) {
        DelegatedTask<T> delegated = new DelegatedTask<>(scheduler, task);
        scheduler.execute(kind, delegated);
        delegated.finished.await();
        if (delegated.state() == State.SUCCESS) {
            return delegated.resultNow();
        } else if (delegated.exceptionNow() instanceof Error error) {
            throw error;
        }
        throw (RuntimeException) delegated.exceptionNow();
    }

    @Override
    protected void done() {
        finished.set(true);
    }
}
