package dev.holdfast.torture.util;

import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;

/** Creates the harness's own threads, which the leak check must distinguish from those of a lock client. */
public final class DaemonThreads {
    /** Identified by type, not by name: ZooKeeper's client names its threads after the thread that creates it. */
    private static final class HarnessThread extends Thread {
        HarnessThread(String role, Runnable task) {
            super(task, "torture-" + role);
            setDaemon(true);
        }
    }

    private DaemonThreads() {}

    public static Thread newThread(String role, Runnable task) {
        return new HarnessThread(role, task);
    }

    public static boolean isHarnessThread(Thread thread) {
        return thread instanceof HarnessThread;
    }

    public static Thread start(String role, Runnable task) {
        Thread thread = newThread(role, task);
        thread.start();
        return thread;
    }

    public static <T> CompletableFuture<T> callAsync(String role, Callable<T> task) {
        CompletableFuture<T> result = new CompletableFuture<>();
        start(role, () -> {
            try {
                result.complete(task.call());
            } catch (Throwable e) {
                result.completeExceptionally(e);
            }
        });
        return result;
    }
}
