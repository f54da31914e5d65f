package dev.holdfast.torture.client;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockLostException;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.torture.history.Event;
import dev.holdfast.torture.model.Workload;
import dev.holdfast.torture.util.DaemonThreads;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Occasionally acquires many locks at once and releases them together, so that the client sends batches. */
final class BurstWorker implements Runnable {
    /** The other workers' locks, and some that only bursts use. */
    static final List<String> LOCKS = Stream.concat(
                    Workload.LOCKS.stream(), IntStream.range(0, 17).mapToObj(i -> "item-" + i))
            .toList();

    private static final int ATTEMPT_COUNT = 24;
    private static final int MAX_PAUSE_MILLIS = 180_000;
    private static final Duration WAIT = Duration.ofMillis(200);
    private static final Executor THREADS =
            Executors.newCachedThreadPool(task -> DaemonThreads.newThread("close", task));

    private record Attempt(CompletableFuture<Hold> hold, boolean exclusive) {}

    private final ClientMain client;
    private final Random random;
    private final Semaphore wakeUps = new Semaphore(0);

    BurstWorker(ClientMain client, Random random) {
        this.client = client;
        this.random = random;
    }

    /** Starts the next burst immediately. */
    void wake() {
        wakeUps.release();
    }

    @Override
    public void run() {
        try {
            while (!client.stopping) {
                boolean _ = wakeUps.tryAcquire(random.nextInt(MAX_PAUSE_MILLIS), TimeUnit.MILLISECONDS);
                if (!client.stopping) {
                    runBurst();
                }
            }
        } catch (InterruptedException e) {
            throw new IllegalStateException("Unexpected interrupt", e);
        }
    }

    private void runBurst() {
        long requestNanos = System.nanoTime();
        List<Attempt> attempts =
                Stream.generate(this::startAttempt).limit(ATTEMPT_COUNT).toList();
        Map<String, Hold> holds = new HashMap<>();
        for (Attempt attempt : attempts) {
            try {
                Hold hold = attempt.hold().join();
                holds.put(client.channel.reportGrant(requestNanos, hold, attempt.exclusive()), hold);
            } catch (CompletionException e) {
                if (!(e.getCause() instanceof LockTimeoutException
                        || e.getCause() instanceof LockUnavailableException)) {
                    throw e;
                }
            }
        }
        holds.forEach((id, hold) -> client.channel.reportIfValid(hold, id));
        holds.values().stream()
                .map(hold -> CompletableFuture.runAsync(() -> closeHold(hold), THREADS))
                .toList()
                .forEach(CompletableFuture::join);
    }

    private Attempt startAttempt() {
        String name = LOCKS.get(random.nextInt(LOCKS.size()));
        boolean exclusive = random.nextInt(3) > 0;
        DistributedLock lock = exclusive
                ? client.locks.lock(name)
                : client.locks.readWriteLock(name).readLock();
        return new Attempt(lock.acquireAsync(random.nextBoolean() ? WAIT : Duration.ZERO), exclusive);
    }

    private void closeHold(Hold hold) {
        try {
            hold.close();
        } catch (LockLostException e) {
            client.channel.report(new Event.Ended(client.name, Event.Outcome.LOST));
        }
    }
}
