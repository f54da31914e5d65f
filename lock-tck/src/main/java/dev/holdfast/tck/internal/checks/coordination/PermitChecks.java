package dev.holdfast.tck.internal.checks.coordination;

import dev.holdfast.DistributedSemaphore;
import dev.holdfast.Hold;
import dev.holdfast.LockLostException;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.tck.internal.checks.Check;
import dev.holdfast.tck.internal.checks.CheckScope;
import dev.holdfast.tck.internal.checks.CheckStage;
import dev.holdfast.tck.internal.client.LossRecorder;
import dev.holdfast.tck.internal.client.PendingAttempt;
import dev.holdfast.tck.internal.client.TestClient;
import dev.holdfast.tck.internal.fault.Call;
import dev.holdfast.tck.internal.process.RemoteClient;
import dev.holdfast.tck.internal.support.Action;
import dev.holdfast.tck.internal.support.Expect;
import dev.holdfast.tck.internal.support.Stopwatch;
import dev.holdfast.tck.internal.support.Task;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;

/** Rule 14.3: the rules for holds and attempts also apply to permits. */
public final class PermitChecks {
    private static final String DEPENDS_ON_INSPECT = SemaphoreChecks.DEPENDS_ON_INSPECT;

    private PermitChecks() {}

    /** Starts to wait for a full semaphore of one permit, and returns once the waiter's claim is being counted. */
    private static PendingAttempt enqueuePermitWaiter(
            CheckScope scope, String waiterName, TestClient client, DistributedSemaphore singlePermit)
            throws Exception {
        PendingAttempt waiter = scope.startAttempt(waiterName, singlePermit);
        Expect.waitUntil(
                scope.timing.defaultTimeout(),
                waiterName + " had made no claim",
                () -> client.inspect().holders().size() > 1 || waiter.future().isDone());
        waiter.assertWaiting("while the only permit was in use");
        return waiter;
    }

    @Check(
            rule = "14.3",
            description = "An attempt that times out, is cancelled or is interrupted leaves no claim",
            cause = DEPENDS_ON_INSPECT)
    static void abandonedPermitAttemptLeavesNoClaim(CheckScope scope) throws Exception {
        TestClient holder = scope.newClient();
        DistributedSemaphore singlePermit = scope.newClient().semaphore(1);
        Hold permit = scope.acquireNow(holder.semaphore(1), "with none in use");
        Action expectNothingLeft = () -> Expect.waitUntil(
                scope.timing.grantTimeout(),
                "An attempt that had ended still had a claim",
                () -> holder.locks().admin().list("", 10).stream()
                                .mapToInt(lock ->
                                        lock.holders().size() + lock.waiters().size())
                                .sum()
                        == 1);

        Stopwatch requested = Stopwatch.start();
        Expect.thrown(
                LockTimeoutException.class,
                "A timed attempt",
                () -> scope.closeAtEnd(singlePermit.acquire(scope.timing.quietPeriod())));
        Expect.atLeast("The end of a timed attempt", requested.elapsed(), scope.timing.quietPeriod());
        expectNothingLeft.run();

        enqueuePermitWaiter(scope, "The waiter", holder, singlePermit).cancelOrRelease();
        expectNothingLeft.run();

        Task blocked = scope.startTask(() -> Expect.thrown(
                InterruptedException.class,
                "An interrupted attempt",
                () -> scope.closeAtEnd(singlePermit.acquire(Duration.ofHours(1)))));
        scope.sleepQuietPeriod();
        blocked.interrupt();
        blocked.await("The interrupted attempt");
        expectNothingLeft.run();

        permit.close();
        scope.acquireNow(singlePermit, "after every other attempt had ended");
    }

    @Check(rule = "14.3", description = "An outage is not reported as a full semaphore", stage = CheckStage.SLOW)
    static void outageIsNotReportedAsFull(CheckScope scope) throws Exception {
        TestClient client = scope.newFaultyClient(scope.timing.longLease());
        client.failCalls();
        Expect.thrown(
                LockUnavailableException.class,
                "A try during an outage",
                () -> client.semaphore(1).tryAcquire().ifPresent(scope::closeAtEnd));
        PendingAttempt waiter = scope.startAttempt("The waiter", client.semaphore(1));
        client.heal();
        waiter.awaitGrant();
    }

    @Check(rule = "14.3", description = "Lost replies cost no permit, and add none", cause = DEPENDS_ON_INSPECT)
    static void lostRepliesPreservePermitCount(CheckScope scope) throws Exception {
        TestClient client = scope.newClient();
        DistributedSemaphore other = scope.newClient().semaphore(1);
        // The first claim is for the gate, and the second for the permit.
        client.faults().afterNext(Call.CLAIM, () -> client.faults().dropNextReply(Call.CLAIM));
        client.faults().dropNextReply(Call.INSPECT);
        Hold permit = scope.startAttempt("The attempt whose replies were lost", client.semaphore(1))
                .awaitGrant();
        Expect.that(client.calls().failureCount() >= 2, "The kit failed to lose two replies");
        Expect.noPermit(other, "while the only one was in use");
        client.faults().dropNextReply(Call.RELEASE);
        permit.close();
        scope.startAttempt("The next waiter", other).awaitGrant();
    }

    @Check(
            rule = "14.3",
            description = "Permits alternate between clients, and the waiters of one client are granted in order",
            cause = DEPENDS_ON_INSPECT)
    static void permitsAlternateBetweenClients(CheckScope scope) throws Exception {
        TestClient a = scope.newClient();
        TestClient b = scope.newClient();
        Hold permit = scope.acquireNow(a.semaphore(1), "with none in use");
        Map<String, PendingAttempt> waiting = new HashMap<>();
        waiting.put("a1", enqueuePermitWaiter(scope, "a1", a, a.semaphore(1)));
        for (String waiterName : List.of("a2", "a3", "b1", "b2")) {
            waiting.put(waiterName, scope.startAttempt(waiterName, (waiterName.startsWith("a") ? a : b).semaphore(1)));
        }
        Expect.waitUntil(
                scope.timing.defaultTimeout(),
                "b1 had not been queued",
                () -> b.calls().queuedCount() > 0);
        List<String> order = new ArrayList<>();
        while (!waiting.isEmpty()) {
            // Threads of one client may pass a lock among themselves for 10 ms, and that counts as one turn.
            Thread.sleep(50);
            permit.close();
            Supplier<Optional<String>> served = () -> waiting.keySet().stream()
                    .filter(waiterName -> Objects.requireNonNull(waiting.get(waiterName))
                            .future()
                            .isDone())
                    .findFirst();
            Expect.waitUntil(
                    scope.timing.grantTimeout(),
                    "No waiter had got the free permit",
                    () -> served.get().isPresent());
            String waiterName = served.get().orElseThrow();
            order.add(waiterName);
            permit = Objects.requireNonNull(waiting.remove(waiterName)).awaitResult();
        }
        Expect.that(
                order.indexOf("b1") < order.indexOf("a3")
                        && order.stream()
                                .sorted(Comparator.comparingInt(waiterName -> waiterName.charAt(0)))
                                .toList()
                                .equals(List.of("a1", "a2", "a3", "b1", "b2")),
                "The waiters of clients a and b were served in the order " + order);
    }

    @Check(
            rule = "14.3",
            description = "A permit is renewed past its lease, and its holder is notified when the store drops it",
            cause = DEPENDS_ON_INSPECT,
            stage = CheckStage.SLOW)
    static void permitIsRenewedAndReportsLoss(CheckScope scope) throws Exception {
        Duration lease = scope.timing.shortLease();
        TestClient other = scope.newClient();
        Hold permit = scope.acquireNow(scope.newClient(lease).semaphore(1), "with none in use");
        LossRecorder loss = LossRecorder.attachTo(permit);
        Stopwatch.sleep(lease.plus(scope.timing.quietPeriod()));
        Expect.that(permit.isValid(), "A permit was lost after one lease");
        Expect.noPermit(other.semaphore(1), "while the only one had been in use for a lease");

        other.forceReleaseHolder(TestClient.NAME);
        scope.startAttempt("The next waiter", other.semaphore(1)).awaitGrant();
        loss.awaitLoss(scope.timing.lossTimeout(lease));
        Expect.thrown(LockLostException.class, "The release of a lost permit", permit::close);
    }

    @Check(
            rule = "14.3",
            description = "A limit counts from the permit's grant, and then frees it",
            cause = DEPENDS_ON_INSPECT,
            stage = CheckStage.SLOW)
    static void permitLimitStartsAtGrant(CheckScope scope) throws Exception {
        Duration limit = scope.timing.shortLease();
        TestClient other = scope.newClient();
        Hold first = scope.acquireNow(other.semaphore(1), "with none in use");
        PendingAttempt limited = enqueuePermitWaiter(
                scope, "The waiter", other, scope.newClient().semaphore(1).holdAtMost(limit));
        scope.sleepQuietPeriod();
        Stopwatch freed = Stopwatch.start();
        first.close();
        Stopwatch lost = LossRecorder.attachTo(limited.awaitGrant()).awaitLoss(limit.plus(scope.timing.tolerance()));
        Expect.atLeast("The end of a limited permit", freed.durationUntil(lost), limit);
        scope.startAttempt("The next waiter", other.semaphore(1)).awaitGrant();
    }

    @Check(
            rule = "14.3",
            description = "The permit of a killed holder is free within a lease",
            cause = "inspect shows expired claims, or computes their expiry by the client's clock.",
            stage = CheckStage.KILLED_SKEWED_CHILD)
    static void killedHoldersPermitExpires(CheckScope scope) throws Exception {
        RemoteClient holder = scope.newKillableClient(scope.timing.shortLease());
        DistributedSemaphore twoPermits = scope.newClient().semaphore(2);
        scope.acquireNow(twoPermits, "with none in use");
        Expect.that(holder.tryAcquirePermit(2), "Another process was refused a permit with 1 of 2 in use");
        Expect.that(!holder.tryAcquirePermit(2), "Another process got a permit with 2 of 2 in use");
        PendingAttempt waiter = scope.startAttempt("The waiter", twoPermits);
        Stopwatch killed = holder.injectFaultAfter(() -> waiter.assertWaiting("while the other process was alive"));
        waiter.awaitGrant(killed.remaining(scope.timing.expiryTimeout(scope.timing.shortLease())));
    }
}
