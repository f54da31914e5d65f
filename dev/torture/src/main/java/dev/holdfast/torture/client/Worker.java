package dev.holdfast.torture.client;

import dev.holdfast.DistributedLock;
import dev.holdfast.DistributedReadWriteLock;
import dev.holdfast.Hold;
import dev.holdfast.HoldGroup;
import dev.holdfast.LockException;
import dev.holdfast.LockLostException;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.torture.history.Event;
import dev.holdfast.torture.history.Event.Outcome;
import dev.holdfast.torture.model.Workload;
import dev.holdfast.torture.util.Blocking;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Acquires locks through every method of the API. It deliberately writes its counter without checking that its hold is
 * still valid, so only the fencing token protects the counter.
 *
 * <p>It sleeps for seconds between attempts unless the driver wakes it, which concentrates CPU time on the start and
 * end of each fault.
 */
final class Worker implements Runnable {
    private static final int MAX_THINK_MILLIS = 8_000;
    private static final int MAX_WAIT_MILLIS = 1_500;
    private static final int MAX_WORK_MILLIS = 80;
    private static final Duration PROBE_INTERVAL = Duration.ofMillis(80);

    private final ClientMain client;
    private final Random random;
    private final BlockingQueue<Instruction.Wake> wakeUps = new ArrayBlockingQueue<>(1);

    // The start of the current attempt. Confined to the worker's thread.
    private long requestNanos;

    Worker(ClientMain client, Random random) {
        this.client = client;
        this.random = random;
    }

    /** Ends the current sleep, or else the next one. */
    void wake(Instruction.Wake wake) {
        wakeUps.clear();
        wakeUps.add(wake);
    }

    @Override
    public void run() {
        while (!client.stopping) {
            // Some sleeps are short, so that local hand-offs occur too.
            Instruction.Wake wake = awaitWakeUp(random.nextInt(4) > 0 && !client.pinRequest.isOpen());
            requestNanos = System.nanoTime();
            try {
                if (wake != null && wake.lockName() != null) {
                    reenter(client.locks.lock(wake.lockName()));
                } else {
                    runRandomAttempt(chooseLock());
                }
            } catch (InterruptedException e) {
                reportOutcome(Outcome.INTERRUPTED);
            } catch (CancellationException e) {
                reportOutcome(Outcome.CANCELLED);
            } catch (LockTimeoutException e) {
                reportOutcome(Outcome.BUSY);
            } catch (LockUnavailableException e) {
                reportOutcome(Outcome.UNAVAILABLE);
            } catch (LockLostException e) {
                reportOutcome(Outcome.LOST);
            }
        }
    }

    /** Ignores most interrupts. The others end the sleep, and leave the interrupt flag set for the next attempt. */
    private Instruction.@Nullable Wake awaitWakeUp(boolean isLong) {
        long deadlineNanos = System.nanoTime()
                + chooseDuration(isLong ? MAX_THINK_MILLIS : 20).toNanos();
        while (true) {
            try {
                return wakeUps.poll(deadlineNanos - System.nanoTime(), TimeUnit.NANOSECONDS);
            } catch (InterruptedException e) {
                if (random.nextInt(8) == 0) {
                    Thread.currentThread().interrupt();
                    return null;
                }
            }
        }
    }

    private void runRandomAttempt(String name) throws InterruptedException {
        DistributedReadWriteLock readWrite = client.locks.readWriteLock(name);
        DistributedLock lock = switch (random.nextInt(4)) {
            case 0 -> client.locks.fairLock(name);
            case 1 -> readWrite.writeLock();
            default -> client.locks.lock(name);
        };
        Duration wait = chooseDuration(MAX_WAIT_MILLIS);
        switch (random.nextInt(11)) {
            case 0 -> reenter(lock);
            case 1 -> useIfLocked(lock.tryLock(), lock);
            case 2, 3 -> useIfLocked(lock.tryLock(wait.toNanos(), TimeUnit.NANOSECONDS), lock);
            case 4 -> useAndClose(lock.acquire(wait));
            case 5 -> useAndClose(awaitOrCancel(lock.acquireAsync(wait)));
            case 6 -> {
                try (Hold hold = lock.holdAtMost(chooseDuration(MAX_WORK_MILLIS).plusMillis(20))
                        .acquire(wait)) {
                    incrementCounter(hold, false);
                }
            }
            case 7 -> {
                String other = chooseLock();
                try (HoldGroup group = client.locks.acquireAll(List.of(name, other), wait)) {
                    incrementCounter(group.get(name), true);
                    if (!other.equals(name)) {
                        incrementCounter(group.get(other), true);
                    }
                }
            }
            case 8 -> downgrade(readWrite.writeLock(), readWrite.readLock());
            default -> {
                try (Hold hold = readWrite.readLock().acquire(wait)) {
                    doWork(hold, reportGrant(hold, false));
                }
            }
        }
    }

    private void reenter(DistributedLock lock) {
        lock.lock();
        try {
            useIfLocked(lock.tryLock(), lock);
        } finally {
            lock.unlock();
        }
    }

    private void downgrade(DistributedLock write, DistributedLock read) throws InterruptedException {
        write.lockInterruptibly();
        try {
            try {
                incrementCounter(write.currentHold(), true);
                read.lock();
            } finally {
                write.unlock();
            }
            doWork(read.currentHold(), reportGrant(read.currentHold(), false));
        } finally {
            if (read.holdCount() > 0) {
                read.unlock();
            }
        }
    }

    private Hold awaitOrCancel(CompletableFuture<Hold> attempt) {
        if (random.nextBoolean()) {
            Blocking.sleep(chooseDuration(10));
            attempt.cancel(false);
        }
        try {
            return attempt.join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof LockException cause ? cause : e;
        }
    }

    private void useIfLocked(boolean locked, DistributedLock lock) {
        if (!locked) {
            reportOutcome(Outcome.BUSY);
            return;
        }
        try {
            incrementCounter(lock.currentHold(), true);
        } finally {
            lock.unlock();
        }
    }

    private void useAndClose(Hold hold) {
        try (hold) {
            incrementCounter(hold, true);
        }
    }

    /** Increments the lock's counter with a non-atomic read and write. */
    private void incrementCounter(Hold hold, boolean mayPin) {
        String id = reportGrant(hold, true);
        long value = client.channel.callCounter(id, new Event.Read(id, requestNanos, hold.name(), hold.token()));
        if (mayPin && client.pinRequest.tryTake(requestNanos)) {
            pinHold(hold, id);
        }
        doWork(hold, id);
        client.channel.callCounter(id, new Event.Write(id, requestNanos, hold.name(), hold.token(), value + 1));
        client.channel.reportIfValid(hold, id);
    }

    /** Keeps the hold, even after its loss, until the driver unpins it. */
    private void pinHold(Hold hold, String id) {
        client.channel.report(new Event.HoldPinned(id, client.name, hold.name()));
        try {
            // The last probe follows the unpin, and therefore the time until which the hold must be valid.
            for (boolean isLastProbe = false; !isLastProbe; ) {
                Blocking.sleep(PROBE_INTERVAL);
                isLastProbe = !client.pinRequest.isTaken();
                client.channel.reportIfValid(hold, id);
                hold.ensureValid();
            }
        } catch (LockLostException e) {
            String reason = e.getMessage() + (e.getCause() == null ? "" : " (" + e.getCause() + ")");
            client.channel.report(new Event.Lost(System.nanoTime(), id, reason));
            while (client.pinRequest.isTaken()) {
                Blocking.sleep(PROBE_INTERVAL);
            }
        }
    }

    private String reportGrant(Hold hold, boolean exclusive) {
        return client.channel.reportGrant(requestNanos, hold, exclusive);
    }

    private void doWork(Hold hold, String id) {
        if (random.nextBoolean()) {
            Blocking.sleep(chooseDuration(MAX_WORK_MILLIS));
            client.channel.reportIfValid(hold, id);
        }
    }

    private void reportOutcome(Outcome outcome) {
        client.channel.report(new Event.Ended(client.name, outcome));
    }

    private String chooseLock() {
        return Workload.LOCKS.get(random.nextInt(Workload.LOCKS.size()));
    }

    private Duration chooseDuration(int maxMillis) {
        return Duration.ofMillis(random.nextInt(maxMillis));
    }
}
