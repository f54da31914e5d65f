package dev.holdfast.tck.internal.checks.lock;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.tck.internal.checks.Check;
import dev.holdfast.tck.internal.checks.CheckScope;
import dev.holdfast.tck.internal.checks.CheckStage;
import dev.holdfast.tck.internal.client.LossRecorder;
import dev.holdfast.tck.internal.client.TestClient;
import dev.holdfast.tck.internal.support.Expect;
import dev.holdfast.tck.internal.support.LogRecorder;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.logging.Level;

/** Section 2 of the contract. */
@SuppressWarnings("LockNotBeforeTry")
public // The scope closes the clients of a check that fails.
final class OwnershipChecks {
    private OwnershipChecks() {}

    @Check(rule = "2.1", description = "Re-entry shares one count and one token across lock objects and kinds")
    static void reentrySharesCountAndToken(CheckScope scope) throws Exception {
        TestClient owner = scope.newClient();
        TestClient otherClient = scope.newClient();
        owner.plainLock().lock();
        long token = owner.plainLock().currentHold().token();
        Expect.that(owner.fairLock().tryLock(), "tryLock() did not re-enter through the fair lock");
        Expect.that(
                owner.writeLock().tryLock(1, TimeUnit.SECONDS),
                "tryLock(wait) did not re-enter through the write lock");
        owner.plainLock().lockInterruptibly();
        scope.runInParallel(
                "tryLock()", () -> Expect.that(!owner.plainLock().tryLock(), "Another thread re-entered the lock"));

        int expectedCount = 4;
        for (DistributedLock lock :
                List.of(owner.writeLock(), owner.plainLock(), owner.plainLock(), owner.fairLock())) {
            Expect.equal("The hold count", lock.holdCount(), expectedCount);
            Expect.equal("The token after re-entry", lock.currentHold().token(), token);
            Expect.busy(otherClient.plainLock(), "while " + expectedCount + " unlocks were outstanding");
            lock.unlock();
            expectedCount--;
        }
        Expect.that(!owner.plainLock().isHeldByCurrentThread(), "The thread still held the lock after its last unlock");
        scope.acquire(otherClient.plainLock());
    }

    @Check(rule = "2.1", description = "Re-entry keeps the first acquisition's limit")
    static void reentryKeepsFirstLimit(CheckScope scope) throws Exception {
        TestClient owner = scope.newClient();
        Duration limit = scope.timing.scaleMillis(2_000);
        DistributedLock unlimited = owner.lock("unlimited");
        unlimited.lock();
        unlimited.holdAtMost(Duration.ofMillis(1)).lock();
        DistributedLock limited = owner.lock("limited");
        limited.holdAtMost(limit).lock();
        limited.lock();

        LossRecorder.attachTo(limited.currentHold()).awaitLoss(limit.plus(scope.timing.tolerance()));
        Expect.that(unlimited.isHeldByCurrentThread(), "A limit given on re-entry ended the hold");
        unlimited.unlock();
        unlimited.unlock();
    }

    @Check(rule = "2.2", description = "Unlock by a thread that does not hold the lock throws, and changes nothing")
    static void unlockByNonOwnerThrows(CheckScope scope) throws Exception {
        TestClient owner = scope.newClient();
        TestClient otherClient = scope.newClient();
        Class<IllegalMonitorStateException> refused = IllegalMonitorStateException.class;
        Expect.thrown(refused, "Unlock of a free lock", owner.plainLock()::unlock);
        owner.plainLock().lock();
        Expect.thrown(refused, "Unlock through another client", otherClient.plainLock()::unlock);
        Expect.thrown(refused, "Unlock of the read lock by a writer", owner.readLock()::unlock);
        Expect.thrown(
                refused, "Unlock by another thread", () -> scope.runInParallel("unlock()", owner.plainLock()::unlock));
        Expect.equal("The owner's hold count", owner.plainLock().holdCount(), 1);
        Expect.busy(otherClient.plainLock(), "after an unlock by someone who did not hold it");
        owner.plainLock().unlock();
        Expect.thrown(refused, "One unlock too many", owner.plainLock()::unlock);
    }

    @Check(
            rule = "2.3",
            description = "A Hold is not reentrant, any thread closes it, and a second close does nothing",
            cause = "The store identifies claims by their client or thread. Only the claim's id identifies it.")
    static void holdIsNotReentrant(CheckScope scope) throws Exception {
        TestClient client = scope.newClient();
        Hold first = scope.acquire(client.plainLock());
        Expect.busy(client.plainLock(), "twice to one thread");
        Expect.busy(client.fairLock(), "twice to one thread");
        Expect.that(!client.plainLock().tryLock(), "tryLock() re-entered a lock that a Hold owned");
        scope.runInParallel("close()", first::close);
        Expect.that(!first.isValid(), "A closed hold was valid");

        Hold second = scope.acquire(client.plainLock());
        first.close();
        Expect.busy(client.fairLock(), "after an earlier hold was closed again");
        second.close();
    }

    @Check(
            rule = "2.4",
            description = "The lock of a thread that has ended is released within a lease",
            stage = CheckStage.SLOW)
    static void terminatedThreadsLockIsReleased(CheckScope scope) throws Exception {
        TestClient owner = scope.newClient(scope.timing.shortLease());
        TestClient otherClient = scope.newClient();
        scope.runInParallel("lock()", owner.plainLock()::lock);
        scope.acquire(otherClient.plainLock(), scope.timing.shortLease().plus(scope.timing.tolerance()));
    }

    @Check(rule = "2.4", description = "The release of an ended thread's lock is logged as a warning")
    static void terminatedThreadsLockIsLogged(CheckScope scope) throws Exception {
        try (LogRecorder log = LogRecorder.open()) {
            scope.runInParallel(
                    "lock()", scope.newClient(scope.timing.shortLease()).lock(scope.namespace)::lock);
            Expect.waitUntil(
                    scope.timing.shortLease().plus(scope.timing.tolerance()),
                    "No warning had named the lock",
                    () -> log.contains(Level.WARNING, scope.namespace));
        }
    }

    @Check(rule = "2.5", description = "newCondition is unsupported")
    static void newConditionIsUnsupported(CheckScope scope) {
        TestClient client = scope.newClient();
        for (DistributedLock lock :
                List.of(client.plainLock(), client.fairLock(), client.readLock(), client.writeLock())) {
            Expect.thrown(UnsupportedOperationException.class, "newCondition()", lock::newCondition);
        }
    }
}
