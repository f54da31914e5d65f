package dev.holdfast.tck.internal.checks.lock;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.tck.internal.checks.Check;
import dev.holdfast.tck.internal.checks.CheckScope;
import dev.holdfast.tck.internal.client.PendingAttempt;
import dev.holdfast.tck.internal.client.TestClient;
import dev.holdfast.tck.internal.support.Action;
import dev.holdfast.tck.internal.support.Expect;
import dev.holdfast.tck.internal.support.Stopwatch;
import dev.holdfast.tck.internal.support.Task;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Section 3 of the contract, while the store is reachable. See also {@link OutageChecks} and {@link
 * AbandonedAttemptChecks}.
 */
@SuppressWarnings("LockNotBeforeTry")
public // The scope closes the clients of a check that fails.
final class WaitingChecks {
    static final String BARGING =
            "A claim is granted whenever the lock has no holder, ignoring the waiters. Grant in queue order only.";

    private WaitingChecks() {}

    @Check(
            rule = "3.1",
            description = "A zero, negative or tiny wait makes one real attempt",
            cause = "With mayWait false, claim must return HELD or BUSY, and a release must have taken effect when "
                    + "it returns.")
    static void zeroWaitMakesOneAttempt(CheckScope scope) throws Exception {
        TestClient a = scope.newClient();
        TestClient b = scope.newClient();
        for (long nanos : new long[] {0, -1, Long.MIN_VALUE, 1, 999_999}) {
            String name = "wait" + nanos;
            String attempt = "An attempt with a wait of " + nanos + " ns";
            Expect.that(a.lock(name).tryLock(nanos, TimeUnit.NANOSECONDS), attempt + " missed a new lock");
            a.lock(name).unlock();
            Optional<Hold> hold =
                    b.lock(name).tryAcquire(Duration.ofNanos(nanos)).map(scope::closeAtEnd);
            Expect.that(hold.isPresent(), attempt + " missed a lock that had just been released");
            int before = a.calls().claimCount();
            Expect.that(!a.lock(name).tryLock(nanos, TimeUnit.NANOSECONDS), attempt + " got a busy lock");
            Expect.equal("The number of claims of one attempt", a.calls().claimCount() - before, 1);
            hold.orElseThrow().close();
        }
        scope.acquireNow(a.readLock(), "though nobody had it");
        scope.acquireNow(b.readLock(), "for a reader, with only a reader ahead");
    }

    @Check(rule = "3.1", description = "A huge wait waits, and gets the lock")
    static void maxWaitDoesNotOverflow(CheckScope scope) throws Exception {
        Hold hold = scope.acquire(scope.newClient().plainLock());
        TestClient client = scope.newClient();
        Task days = scope.startBlockedTask(client, () -> {
            Expect.that(
                    client.fairLock().tryLock(Long.MAX_VALUE, TimeUnit.DAYS), "A wait of Long.MAX_VALUE days ran out");
            client.fairLock().unlock();
        });
        Task forever = scope.startBlockedTask(
                client,
                () -> client.fairLock()
                        .acquire(ChronoUnit.FOREVER.getDuration())
                        .close());
        scope.sleepQuietPeriod();
        Expect.that(!days.isDone() && !forever.isDone(), "A huge wait ended while the lock was busy");
        hold.close();
        Task.awaitAll("A huge wait for a freed lock", List.of(days, forever));
    }

    @Check(
            rule = "3.2",
            description = "A timed attempt on a busy lock times out neither early nor late",
            cause = "claim or release waits for the lock. Each must return at once.")
    static void timedAttemptEndsOnTime(CheckScope scope) throws Exception {
        scope.acquire(scope.newClient().plainLock());
        TestClient client = scope.newFaultyClient(scope.timing.longLease());
        Duration wait = Duration.ofMillis(1_300);
        List<Task> attempts = new ArrayList<>();
        for (DistributedLock lock : List.of(client.plainLock(), client.fairLock(), client.readLock())) {
            attempts.add(scope.startTask(() -> {
                Stopwatch stopwatch = Stopwatch.start();
                Expect.that(!lock.tryLock(wait.toMillis(), TimeUnit.MILLISECONDS), "A busy lock was granted");
                Expect.atLeast("The timeout", stopwatch.elapsed(), wait);
                Expect.atMost(
                        "The timeout",
                        stopwatch.elapsed(),
                        wait.plus(scope.timing.shortStoreTimeout()).plus(scope.timing.tolerance()));
            }));
        }
        Task.awaitAll("A timed attempt", attempts);
    }

    @Check(
            rule = "3.3",
            description = "A busy lock gives false, empty or LockTimeoutException",
            cause = "The store throws for a busy lock. It must return BUSY or WAITING.")
    static void busyLockIsReportedAsBusy(CheckScope scope) throws Exception {
        scope.acquire(scope.newClient().plainLock());
        DistributedLock lock = scope.newClient().plainLock();
        Duration wait = Duration.ofMillis(50);
        Expect.that(!lock.tryLock(), "tryLock() got a busy lock");
        Expect.that(!lock.tryLock(50, TimeUnit.MILLISECONDS), "tryLock(wait) got a busy lock");
        Expect.that(lock.tryAcquire(wait).isEmpty(), "tryAcquire(wait) got a busy lock");
        Expect.thrown(LockTimeoutException.class, "acquire", () -> lock.acquire(wait));
        Expect.thrown(
                LockTimeoutException.class,
                "acquireAsync",
                new PendingAttempt("It", lock.acquireAsync(wait), scope.timing)::awaitResult);
    }

    @Check(rule = "3.4", description = "lock() waits through an interrupt, and keeps the flag")
    static void lockIgnoresInterrupt(CheckScope scope) throws Exception {
        Hold hold = scope.acquire(scope.newClient().plainLock());
        TestClient client = scope.newClient();
        Task locker = scope.startBlockedTask(client, () -> {
            client.plainLock().lock();
            Expect.that(client.plainLock().isHeldByCurrentThread(), "lock() returned without the lock");
            Expect.that(Thread.interrupted(), "lock() cleared the interrupt flag");
            client.plainLock().unlock();
        });
        locker.interrupt();
        scope.sleepQuietPeriod();
        Expect.that(!locker.isDone(), "An interrupt ended lock() while the lock was busy");
        hold.close();
        locker.await("lock() on a freed lock");
    }

    @Check(rule = "3.4", description = "Interruptible methods throw when interrupted, on entry or while they wait")
    static void interruptibleMethodsThrow(CheckScope scope) throws Exception {
        TestClient client = scope.newClient();
        Duration wait = Duration.ofHours(1);
        List<Action> attempts = List.of(
                client.plainLock()::lockInterruptibly,
                () -> client.fairLock().tryLock(1, TimeUnit.HOURS),
                () -> client.readLock().acquire(wait),
                () -> client.writeLock().tryAcquire(wait),
                () -> client.locks().acquireAll(List.of(TestClient.NAME), wait));
        for (Action attempt : attempts) {
            Thread.currentThread().interrupt();
            Expect.thrown(InterruptedException.class, "An attempt with the flag set", attempt);
            Expect.that(!Thread.interrupted(), "The flag stayed set after InterruptedException");
        }
        scope.acquire(scope.newClient().plainLock());
        for (Action attempt : attempts) {
            Task waiting = scope.startBlockedTask(client, attempt);
            waiting.interrupt();
            Expect.thrown(
                    InterruptedException.class,
                    "An interrupted attempt",
                    () -> waiting.await("An interrupted attempt"));
        }
    }

    @Check(rule = "3.4", description = "Taking and releasing work with the interrupt flag set, and leave it set")
    static void lockAndUnlockPreserveInterruptFlag(CheckScope scope) throws Exception {
        TestClient client = scope.newClient();
        TestClient otherClient = scope.newClient();
        Thread.currentThread().interrupt();
        client.plainLock().lock();
        Expect.that(Thread.currentThread().isInterrupted(), "lock() cleared the interrupt flag");
        client.plainLock().unlock();
        Expect.that(Thread.currentThread().isInterrupted(), "unlock() cleared the interrupt flag");
        scope.acquireNow(client.plainLock(), "after an unlock with the interrupt flag set")
                .close();
        Expect.that(Thread.interrupted(), "tryAcquire() or close() cleared the interrupt flag");
        scope.acquire(otherClient.plainLock());
    }

    @Check(
            rule = "3.6",
            description = "With every notification lost, a waiter gets a freed lock within two seconds",
            cause = "Only a push reports a grant. renew must also return HELD for a waiting claim that can now be "
                    + "granted.")
    static void waiterPollsWithoutPushes(CheckScope scope) throws Exception {
        Hold hold = scope.acquire(scope.newClient().plainLock());
        TestClient pollingClient = scope.newClient();
        pollingClient.faults().dropPushes();
        PendingAttempt writer = scope.enqueueWaiter("The writer", pollingClient, pollingClient.plainLock());
        PendingAttempt reader = scope.enqueueWaiter("The reader", pollingClient, pollingClient.readLock());
        hold.close();
        writer.awaitGrant().close();
        reader.awaitGrant();
    }

    @Check(
            rule = "3.7",
            description = "A holder that reacquires immediately does not overtake a waiter of any kind",
            cause = BARGING)
    static void reacquisitionDoesNotBarge(CheckScope scope) throws Exception {
        TestClient reacquiringClient = scope.newClient();
        TestClient waitingClient = scope.newClient();
        // Without pushes the waiter detects its grant only by polling, which gives the last holder time to barge.
        waitingClient.faults().dropPushes();
        Hold hold = scope.acquire(reacquiringClient.plainLock());
        for (DistributedLock lock : List.of(waitingClient.plainLock(), waitingClient.readLock())) {
            PendingAttempt waiter = scope.enqueueWaiter("The waiter", waitingClient, lock);
            hold.close();
            PendingAttempt again =
                    scope.enqueueWaiter("The last holder", reacquiringClient, reacquiringClient.plainLock());
            waiter.awaitGrant().close();
            hold = again.awaitGrant();
        }
    }

    @Check(
            rule = "3.7",
            description = "Threads that pass a lock among themselves do not starve another client",
            cause = BARGING)
    static void localHandoffStarvesNoClient(CheckScope scope) throws Exception {
        DistributedLock contendedLock = scope.newClient().plainLock();
        TestClient other = scope.newClient();
        AtomicBoolean stop = new AtomicBoolean();
        AtomicInteger acquisitionCount = new AtomicInteger();
        Action lockRepeatedly = () -> {
            while (!stop.get()) {
                try (Hold _ = contendedLock.acquire(scope.timing.defaultTimeout())) {
                    acquisitionCount.incrementAndGet();
                    Thread.sleep(2);
                }
            }
        };
        List<Task> contenders = List.of(
                scope.startTask(lockRepeatedly), scope.startTask(lockRepeatedly), scope.startTask(lockRepeatedly));
        try {
            Expect.waitUntil(
                    scope.timing.defaultTimeout(),
                    "The threads had not had five turns",
                    () -> acquisitionCount.get() >= 5);
            scope.acquire(other.plainLock()).close();
        } finally {
            stop.set(true);
        }
        Task.awaitAll("A contending thread", contenders);
    }
}
