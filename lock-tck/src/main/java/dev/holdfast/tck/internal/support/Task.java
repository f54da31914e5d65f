package dev.holdfast.tck.internal.support;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** An {@link Action} that runs on its own thread. */
public final class Task {
    private final FutureTask<Boolean> result;
    private final Thread thread;
    private final Duration defaultTimeout;

    public Task(ThreadFactory threads, Duration defaultTimeout, Action action) {
        this.result = new FutureTask<>(() -> {
            action.run();
            return true;
        });
        this.defaultTimeout = defaultTimeout;
        this.thread = threads.newThread(result);
        thread.start();
    }

    /** Returns the cause of {@code wrapper} for the caller to throw. Throws the cause if it is an {@link Error}. */
    public static Exception unwrapCause(Exception wrapper) {
        if (wrapper.getCause() instanceof Error error) {
            throw error;
        }
        return wrapper.getCause() instanceof Exception cause ? cause : wrapper;
    }

    public static void awaitAll(String subject, List<Task> tasks) throws Exception {
        for (Task task : tasks) {
            task.await(subject);
        }
    }

    /** Waits for the action to end, and rethrows its exception. */
    public void await(String subject) throws Exception {
        await(subject, defaultTimeout);
    }

    public void await(String subject, Duration timeout) throws Exception {
        try {
            result.get(timeout.toNanos(), TimeUnit.NANOSECONDS);
        } catch (ExecutionException e) {
            throw unwrapCause(e);
        } catch (TimeoutException e) {
            AssertionError timedOut = new AssertionError(subject + " had not ended after " + Stopwatch.format(timeout));
            timedOut.setStackTrace(thread.getStackTrace());
            throw timedOut;
        }
    }

    public boolean isDone() {
        return result.isDone();
    }

    public void interrupt() {
        thread.interrupt();
    }
}
