package dev.holdfast.tck.internal.checks.lock;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockException;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.StoreException;
import dev.holdfast.tck.internal.checks.Check;
import dev.holdfast.tck.internal.checks.CheckScope;
import dev.holdfast.tck.internal.checks.CheckStage;
import dev.holdfast.tck.internal.client.Backend;
import dev.holdfast.tck.internal.client.PendingAttempt;
import dev.holdfast.tck.internal.client.TestClient;
import dev.holdfast.tck.internal.fault.Call;
import dev.holdfast.tck.internal.support.Action;
import dev.holdfast.tck.internal.support.Expect;
import dev.holdfast.tck.internal.support.Stopwatch;
import dev.holdfast.tck.internal.support.Task;
import java.time.Duration;
import java.util.List;

/** Rules 3.2 and 3.3: attempts on a store that hangs, is down, or refuses. */
@SuppressWarnings("LockNotBeforeTry")
public // The scope closes the clients of a check that fails.
final class OutageChecks {
    private static final String NOT_PERMANENT =
            "The store reports a refusal as a transient failure, so lock() retries forever. Throw "
                    + "StoreException.permanentFailure.";

    private OutageChecks() {}

    @Check(
            rule = "3.2",
            description = "A timed attempt returns within its wait plus the store timeout when the store hangs",
            cause = "keepsTimeout() is true, but a call can outlast the timeout: connecting, borrowing from a pool and"
                    + " retrying all count.",
            stage = CheckStage.SLOW,
            atBothSites = true)
    static void attemptTimesOutWhenStoreHangs(CheckScope scope) throws Exception {
        TestClient client = scope.newFaultyClient(scope.timing.longLease());
        // Calls queued behind an asynchronous call go to the engine's threads, which would hide a store's overrun.
        TestClient async = scope.newFaultyClient(scope.timing.longLease());
        TestClient platform = scope.newFaultyClient(scope.timing.longLease());
        scope.acquire(scope.newClient().plainLock());
        Duration wait = scope.timing.scaleMillis(1_500);
        Duration timeout = scope.timing.shortStoreTimeout().plus(scope.timing.tolerance());
        Task queued = scope.startBlockedTask(client, () -> {
            Stopwatch stopwatch = Stopwatch.start();
            Expect.thrown(
                    LockException.class, "acquire", () -> client.fairLock().acquire(wait));
            Expect.atMost("An attempt that was queued before the hang", stopwatch.elapsed(), wait.plus(timeout));
        });
        client.hangCalls();
        async.hangCalls();
        platform.hangCalls();
        // The engine enforces the timeout for a virtual thread. Only a platform thread calls the store directly.
        Task direct = scope.startTask(
                Thread.ofPlatform().daemon(),
                () -> assertUnavailable("tryLock() on a platform thread", timeout, platform.lock("d")::tryLock));
        scope.runInParallel(
                "An attempt on a store that hangs",
                () -> assertUnavailable("tryLock()", timeout, client.lock("a")::tryLock),
                () -> assertUnavailable(
                        "tryAcquire(wait)",
                        wait.plus(timeout),
                        () -> client.lock("b").tryAcquire(wait)),
                () -> assertUnavailable(
                        "acquireAsync",
                        wait.plus(timeout),
                        () -> new PendingAttempt("It", async.lock("c").acquireAsync(wait), scope.timing)
                                .awaitResult()));
        Task.awaitAll("An attempt on a store that hangs", List.of(direct, queued));
    }

    @Check(
            rule = "3.3",
            description = "An unreachable store gives LockUnavailableException, never busy",
            cause = "The store returns BUSY or an empty queue when a call fails. Throw StoreException.",
            atBothSites = true)
    static void unreachableStoreIsNotBusy(CheckScope scope) throws Exception {
        TestClient client = scope.newFaultyClient(scope.timing.longLease());
        Duration wait = Duration.ofMillis(200);
        Duration bound = scope.timing.defaultTimeout();
        client.failCalls();
        scope.runInParallel(
                "An attempt on a store that is down",
                () -> assertUnavailable("tryLock()", bound, client.lock("a")::tryLock),
                () -> assertUnavailable(
                        "tryAcquire(wait)", bound, () -> client.readLock().tryAcquire(wait)),
                () -> assertUnavailable("acquire", bound, () -> client.lock("b").acquire(wait)),
                () -> assertUnavailable("inspect", bound, client::inspect));
    }

    @Check(rule = "3.3", description = "The last store call decides between busy and unavailable")
    static void lastCallDeterminesOutcome(CheckScope scope) throws Exception {
        scope.acquire(scope.newClient().plainLock());
        TestClient recovers = scope.newClient();
        recovers.faults().dropNextRequest(Call.CLAIM);
        recovers.faults().dropNextRequest(Call.CLAIM);
        TestClient fails = scope.newClient();
        fails.faults().afterNext(Call.CLAIM, fails::failCalls);
        Duration wait = scope.timing.scaleMillis(3_500);
        scope.runInParallel(
                "A timed attempt",
                () -> Expect.thrown(
                        LockTimeoutException.class,
                        "A wait that began with an outage",
                        () -> recovers.plainLock().acquire(wait)),
                () -> assertUnavailable(
                        "A wait that ended in an outage",
                        scope.timing.defaultTimeout(),
                        () -> fails.plainLock().acquire(wait)));
    }

    @Check(
            rule = "3.3",
            description = "lock() retries through an outage",
            cause = "The store does not reconnect, or reports a broken connection as a permanent failure.",
            stage = CheckStage.SLOW,
            atBothSites = true)
    static void lockRetriesThroughOutage(CheckScope scope) throws Exception {
        TestClient client = scope.newFaultyClient(scope.timing.longLease());
        Hold hold = scope.acquire(scope.newClient().plainLock());
        Task early = scope.startBlockedTask(client, () -> lockAndUnlock(client.plainLock()));
        client.failCalls();
        Task late = scope.startTask(() -> lockAndUnlock(client.lock("free")));
        Expect.waitUntil(
                scope.timing.defaultTimeout(),
                "No call had failed",
                () -> client.calls().failureCount() >= 2);
        hold.close();
        scope.sleepQuietPeriod();
        client.heal();
        Task.awaitAll("lock() after an outage", List.of(early, late));
    }

    @Check(rule = "3.3", description = "A permanent failure ends lock() at once")
    static void permanentFailureEndsLock(CheckScope scope) throws Exception {
        TestClient client = scope.newClient();
        client.faults().beforeNext(Call.CLAIM, () -> {
            throw StoreException.permanentFailure("A refusal by the conformance kit", null);
        });
        assertRejectedPromptly(scope, client.plainLock()::lock);
    }

    @Check(rule = "3.3", description = "A wrong password fails at once", cause = NOT_PERMANENT)
    static void wrongPasswordFailsFast(CheckScope scope) throws Exception {
        assertUrlRejected(scope, scope.fixture.urlWithWrongPassword("wrong" + scope.namespace));
    }

    @Check(rule = "3.3", description = "A missing permission fails at once", cause = NOT_PERMANENT)
    static void missingPermissionFailsFast(CheckScope scope) throws Exception {
        assertUrlRejected(scope, scope.fixture.urlWithoutPermission());
    }

    private static void assertUrlRejected(CheckScope scope, String url) {
        assertRejectedPromptly(scope, () -> {
            LockClient locks = scope.connect(Backend.stripClientOptions(url), scope.options());
            scope.addCleanup(locks::close); // The rule times the refusal, and closing can take far longer.
            lockAndUnlock(locks.lock(TestClient.NAME));
        });
    }

    /** The bound is below the store timeout, so a refusal that was retried until then does not pass. */
    private static void assertRejectedPromptly(CheckScope scope, Action attempt) {
        Duration bound = scope.options().storeTimeout().minus(scope.timing.tolerance());
        Expect.thrown(
                LockUnavailableException.class,
                "A refused lock()",
                () -> scope.startTask(attempt).await("A refused lock()", bound));
    }

    private static void assertUnavailable(String subject, Duration bound, Action attempt) {
        Stopwatch stopwatch = Stopwatch.start();
        Expect.thrown(LockUnavailableException.class, subject, attempt);
        Expect.atMost(subject, stopwatch.elapsed(), bound);
    }

    private static void lockAndUnlock(DistributedLock lock) {
        lock.lock();
        lock.unlock();
    }
}
