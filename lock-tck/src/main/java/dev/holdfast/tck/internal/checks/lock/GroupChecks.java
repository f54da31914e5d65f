package dev.holdfast.tck.internal.checks.lock;

import dev.holdfast.Hold;
import dev.holdfast.HoldGroup;
import dev.holdfast.LockLostException;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.Deadline;
import dev.holdfast.tck.internal.checks.Check;
import dev.holdfast.tck.internal.checks.CheckScope;
import dev.holdfast.tck.internal.checks.CheckStage;
import dev.holdfast.tck.internal.client.LossRecorder;
import dev.holdfast.tck.internal.client.TestClient;
import dev.holdfast.tck.internal.fault.Call;
import dev.holdfast.tck.internal.support.Action;
import dev.holdfast.tck.internal.support.Expect;
import dev.holdfast.tck.internal.support.Stopwatch;
import dev.holdfast.tck.internal.support.Task;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Section 9 of the contract. */
public final class GroupChecks {
    private GroupChecks() {}

    @Check(
            rule = "9.1",
            description = "acquireAll drops duplicates, takes names in String order, and close releases all")
    static void acquireAllSortsAndDeduplicates(CheckScope scope) throws Exception {
        TestClient client = scope.newClient();
        TestClient otherClient = scope.newClient();
        List<String> claimed = new CopyOnWriteArrayList<>();
        client.calls().onClaim(claim -> claimed.add(claim.name()));
        List<String> sorted = List.of("10", "9", "B", "a");
        try (HoldGroup group =
                client.locks().acquireAll(List.of("a", "9", "B", "a", "10"), scope.timing.defaultTimeout())) {
            Expect.equal("The order of the claims", claimed, sorted);
            for (String name : sorted) {
                Expect.that(group.get(name).isValid(), "A hold of the group was not valid");
                Expect.busy(otherClient.lock(name), "while a group held it");
            }
        }
        for (String name : sorted) {
            scope.acquire(otherClient.lock(name));
        }
    }

    @Check(rule = "9.1", description = "Opposite transfers do not deadlock")
    static void oppositeTransfersDoNotDeadlock(CheckScope scope) throws Exception {
        TestClient a = scope.newClient();
        TestClient b = scope.newClient();
        scope.runInParallel("A transfer", () -> transfer(scope, a, "x", "y"), () -> transfer(scope, b, "y", "x"));
    }

    private static void transfer(CheckScope scope, TestClient client, String from, String to)
            throws InterruptedException {
        for (int i = 0; i < 5; i++) {
            client.locks()
                    .acquireAll(List.of(from, to), scope.timing.defaultTimeout())
                    .close();
        }
    }

    @Check(
            rule = "9.1",
            description = "acquireAll has one deadline, and holds nothing after a timeout",
            stage = CheckStage.SLOW)
    static void acquireAllSharesOneDeadline(CheckScope scope) throws Exception {
        TestClient client = scope.newClient();
        TestClient otherClient = scope.newClient();
        Hold first = scope.acquire(otherClient.lock("a"));
        scope.acquire(otherClient.lock("b"));
        Duration wait = scope.timing.scaleMillis(5_000);
        Stopwatch stopwatch = Stopwatch.start();
        Task group = scope.startBlockedTask(client, () -> client.locks().acquireAll(List.of("a", "b"), wait));
        stopwatch.sleepUntil(scope.timing.scaleMillis(3_500));
        first.close();
        Expect.thrown(LockTimeoutException.class, "acquireAll of a busy lock", () -> group.await("acquireAll"));
        Expect.atLeast("The timeout", stopwatch.elapsed(), wait);
        Expect.atMost("acquireAll", stopwatch.elapsed(), wait.plus(scope.timing.tolerance()));
        scope.acquire(otherClient.lock("a"));
    }

    @Check(
            rule = "9.1",
            description = "On a slow store, acquireAll ends within its wait plus one store timeout, and holds nothing",
            stage = CheckStage.SLOW)
    static void acquireAllTimesOutOnSlowStore(CheckScope scope) throws Exception {
        TestClient client = scope.newFaultyClient(scope.timing.longLease());
        TestClient otherClient = scope.newClient();
        List<String> names = List.of("a", "b", "c", "d", "e", "f", "g", "h");
        Duration wait = scope.timing.scaleMillis(500);
        Duration delay = scope.timing.shortStoreTimeout().dividedBy(3);
        names.forEach(name ->
                client.faults().beforeNext(Call.CLAIM, () -> Deadline.in(delay).pause(delay)));

        Stopwatch stopwatch = Stopwatch.start();
        Expect.thrown(
                LockUnavailableException.class,
                "acquireAll on a slow store",
                () -> client.locks().acquireAll(names, wait).close());
        Expect.atMost(
                "acquireAll",
                stopwatch.elapsed(),
                wait.plus(scope.timing.shortStoreTimeout()).plus(scope.timing.tolerance()));
        for (String name : names) {
            scope.acquire(otherClient.lock(name), scope.timing.grantTimeout().plus(delay));
        }
    }

    @Check(rule = "9.1", description = "acquireAll holds nothing after an interrupt, or a loss during acquisition")
    static void failedAcquireAllHoldsNothing(CheckScope scope) throws Exception {
        TestClient client = scope.newClient(scope.timing.shortLease());
        TestClient otherClient = scope.newClient();
        Hold last = scope.acquire(otherClient.lock("c"));
        Action acquireAll = () -> client.locks().acquireAll(List.of("a", "b", "c"), Duration.ofHours(1));

        Task interrupted = scope.startBlockedTask(client, acquireAll);
        interrupted.interrupt();
        Expect.thrown(InterruptedException.class, "An interrupted acquireAll", () -> interrupted.await("acquireAll"));
        scope.acquire(otherClient.lock("a")).close();
        scope.acquire(otherClient.lock("b")).close();

        Task losingAttempt = scope.startBlockedTask(client, acquireAll);
        otherClient.forceReleaseHolder("a");
        Stopwatch.sleep(scope.timing.lossTimeout(scope.timing.shortLease()));
        last.close();
        Expect.thrown(
                LockLostException.class,
                "acquireAll that lost a lock during acquisition",
                () -> losingAttempt.await("acquireAll"));
        for (String name : List.of("a", "b", "c")) {
            scope.acquire(otherClient.lock(name));
        }
    }

    @Check(rule = "9.1", description = "Closing a group releases all, even if one was lost")
    static void closeAfterLossReleasesAll(CheckScope scope) throws Exception {
        TestClient otherClient = scope.newClient();
        List<String> names = List.of("a", "b", "c");
        HoldGroup group =
                scope.newClient(scope.timing.shortLease()).locks().acquireAll(names, scope.timing.defaultTimeout());
        otherClient.forceReleaseHolder("b");
        LossRecorder.attachTo(group.get("b")).awaitLoss(scope.timing.defaultTimeout());
        Expect.thrown(LockLostException.class, "ensureValid() of a group with a lost hold", group::ensureValid);
        Expect.thrown(LockLostException.class, "Closing a group with a lost hold", group::close);
        for (String name : names) {
            scope.acquire(otherClient.lock(name));
        }
    }
}
