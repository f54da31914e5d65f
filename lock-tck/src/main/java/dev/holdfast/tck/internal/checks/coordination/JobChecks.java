package dev.holdfast.tck.internal.checks.coordination;

import dev.holdfast.DistributedJob;
import dev.holdfast.Hold;
import dev.holdfast.LockLostException;
import dev.holdfast.tck.internal.checks.Check;
import dev.holdfast.tck.internal.checks.CheckScope;
import dev.holdfast.tck.internal.checks.CheckStage;
import dev.holdfast.tck.internal.client.TestClient;
import dev.holdfast.tck.internal.fault.Call;
import dev.holdfast.tck.internal.fault.FaultInjector;
import dev.holdfast.tck.internal.process.RemoteClient;
import dev.holdfast.tck.internal.support.Action;
import dev.holdfast.tck.internal.support.Expect;
import dev.holdfast.tck.internal.support.Stopwatch;
import dev.holdfast.tck.internal.support.Task;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** Section 12, for the jobs that start at most once. */
public final class JobChecks {
    static final String DEPENDS_ON_MARKS =
            "A job satisfies this clause if locks, marks and inspect are correct. Fix other failures first.";

    private static final Duration HALF_AN_HOUR = Duration.ofMinutes(30);

    private JobChecks() {}

    /** Closes {@code run} if it is present, and returns whether it was. */
    private static boolean closeIfStarted(Optional<Hold> run) {
        run.ifPresent(Hold::close);
        return run.isPresent();
    }

    private static Hold startSlot(CheckScope scope, DistributedJob job, Instant slot) {
        return scope.closeAtEnd(job.tryStart(slot).orElseThrow(() -> new AssertionError("A new slot was not started")));
    }

    @Check(
            rule = "12.1",
            description = "Exactly one of several concurrent attempts starts a slot",
            cause = DEPENDS_ON_MARKS)
    static void concurrentTryStartHasOneWinner(CheckScope scope) throws Exception {
        TestClient first = scope.newClient();
        List<DistributedJob> jobs = List.of(
                first.job(),
                first.job(),
                scope.newClient().job(),
                scope.newClient().job());
        Instant now = first.readStoreTime();
        for (int round = 0; round < 8; round++) {
            Instant slot = now.plusMillis(round);
            List<Boolean> started = scope.callSimultaneously(jobs, job -> closeIfStarted(job.tryStart(slot)));
            Expect.equal("The number of starts of one slot", Collections.frequency(started, true), 1);
        }
    }

    @Check(
            rule = "12.1",
            description = "A new client starts neither a slot that has started nor an earlier one",
            cause = DEPENDS_ON_MARKS)
    static void startedSlotOutlivesClient(CheckScope scope) {
        TestClient first = scope.newClient();
        Instant slot = first.readStoreTime();
        startSlot(scope, first.job(), slot).close();
        first.locks().close();

        TestClient next = scope.newClient();
        Expect.that(!closeIfStarted(next.job().tryStart(slot)), "A slot was started again by a new client");
        Expect.that(!closeIfStarted(next.job().tryStart(slot.minusMillis(1))), "A slot was started after a later one");
        startSlot(scope, next.locks().job("x".repeat(512)), slot);
        startSlot(scope, next.job(), slot.plusMillis(1));
    }

    @Check(rule = "12.1", description = "A slot starts once if a request or a reply is lost", cause = DEPENDS_ON_MARKS)
    static void slotStartsOnceDespiteLostMessages(CheckScope scope) {
        TestClient client = scope.newClient();
        DistributedJob otherClient = scope.newClient().job();
        Instant slot = client.readStoreTime();
        for (Call call : List.of(Call.READ_MARK, Call.RAISE_MARK, Call.INSPECT)) {
            for (Consumer<Call> dropMessage :
                    List.<Consumer<Call>>of(client.faults()::dropNextRequest, client.faults()::dropNextReply)) {
                slot = slot.plusMillis(1);
                int failures = client.calls().failureCount();
                dropMessage.accept(call);
                Expect.that(
                        closeIfStarted(client.job().tryStart(slot)), "A slot was missed after a failure of " + call);
                Expect.that(client.calls().failureCount() > failures, "The kit failed to lose a call of " + call);
                Expect.that(
                        !closeIfStarted(otherClient.tryStart(slot)),
                        "A slot was started again after a failure of " + call);
            }
        }
    }

    @Check(
            rule = "12.1",
            description = "A client that lost the lock does not mistake its successor's start for its own",
            cause = "inspect still shows a claim that has been removed.")
    static void lostHoldDoesNotAdoptSuccessorsStart(CheckScope scope) throws Exception {
        // A connection-bound claim may survive a forced release until its next renewal. Any other claim must not be
        // renewed meanwhile, or the renewal would reveal the loss before the job verifies its hold.
        TestClient slow = scope.fixture.dropsClaimsWithConnection()
                ? scope.newClient(scope.timing.shortLease())
                : scope.newClient();
        TestClient otherClient = scope.newClient();
        Instant slot = slow.readStoreTime();
        CompletableFuture<Boolean> raising = new CompletableFuture<>();
        CompletableFuture<Boolean> overtaken = new CompletableFuture<>();
        scope.addCleanup(() -> overtaken.complete(true));
        slow.faults().beforeNext(Call.RAISE_MARK, () -> {
            raising.complete(true);
            overtaken.join();
            throw FaultInjector.newFailure();
        });
        Task attempt = scope.startTask(() -> Expect.thrown(
                LockLostException.class,
                "The start of a slot that a successor had started",
                () -> slow.job().tryStart(slot).ifPresent(scope::closeAtEnd)));
        Expect.waitUntil(scope.timing.defaultTimeout(), "The job's mark had not been raised", raising::isDone);
        otherClient.forceReleaseHolder(TestClient.NAME);
        Expect.waitUntil(
                scope.timing.grantTimeout().plus(scope.timing.shortLease().dividedBy(3)),
                "The successor had not started",
                () -> closeIfStarted(otherClient.job().tryStart(slot)));
        overtaken.complete(true);
        attempt.await("The overtaken start");
    }

    @Check(
            rule = "12.1",
            description =
                    "A client with a skewed clock agrees on the slots, and one that is killed leaves its slot started",
            cause = DEPENDS_ON_MARKS,
            stage = CheckStage.KILLED_SKEWED_CHILD)
    static void killedRunnersSlotStaysStarted(CheckScope scope) throws Exception {
        TestClient localClient = scope.newClient();
        Instant first = localClient.readStoreTime();
        Instant second = first.plusSeconds(1);
        RemoteClient runner = scope.newKillableClient(scope.timing.shortLease());
        startSlot(scope, localClient.job(), first).close();
        Expect.that(!runner.tryStart(first), "Another process started a slot again");
        Stopwatch killed = runner.injectFaultAfter(
                () -> Expect.that(runner.tryStart(second), "Another process missed a new slot"));
        scope.acquire(localClient.plainLock(), killed.remaining(scope.timing.expiryTimeout(scope.timing.shortLease())))
                .close();
        Expect.that(
                !closeIfStarted(localClient.job().tryStart(second)), "The slot of a killed runner was started again");
        startSlot(scope, localClient.job(), second.plusSeconds(1));
    }

    @Check(
            rule = "12.2",
            description = "Exactly one of several concurrent attempts starts in a gap",
            cause = DEPENDS_ON_MARKS)
    static void concurrentTryStartAfterHasOneWinner(CheckScope scope) throws Exception {
        List<DistributedJob> jobs = List.of(
                scope.newClient().job(),
                scope.newClient().job(),
                scope.newClient().job());
        for (int expected : new int[] {1, 0}) {
            List<Boolean> started =
                    scope.callSimultaneously(jobs, job -> closeIfStarted(job.tryStartAfter(HALF_AN_HOUR)));
            Expect.equal("The number of starts", Collections.frequency(started, true), expected);
        }
    }

    @Check(
            rule = "12.2",
            description = "The next run starts when the gap has passed, and no sooner",
            cause = DEPENDS_ON_MARKS,
            stage = CheckStage.SLOW)
    static void tryStartAfterWaitsForGap(CheckScope scope) throws Exception {
        TestClient first = scope.newClient();
        DistributedJob next = scope.newClient().job();
        Duration gap = scope.timing.scaleMillis(1_500);
        Expect.that(closeIfStarted(first.job().tryStartAfter(gap)), "A job that had never run was not started");
        Instant started = first.lastStart().orElseThrow();
        Expect.waitUntil(
                gap.plus(scope.timing.tolerance()),
                "No run had followed the gap",
                () -> closeIfStarted(next.tryStartAfter(gap)));
        Expect.atLeast("The next start", Duration.between(started, first.readStoreTime()), gap);
    }

    @Check(
            rule = "12.2",
            description = "A gap is as long for a client with a skewed clock",
            cause = "The time in a mark's response comes from the client's clock. Read the store's clock.",
            stage = CheckStage.KILLED_SKEWED_CHILD)
    static void gapIgnoresClientClock(CheckScope scope) throws Exception {
        DistributedJob job = scope.newClient().job();
        RemoteClient skewedClient = scope.newRemoteClient(scope.timing.longLease());
        Expect.that(closeIfStarted(job.tryStartAfter(HALF_AN_HOUR)), "A job that had never run was not started");
        Expect.that(
                !skewedClient.tryStartAfter(HALF_AN_HOUR),
                "A client whose clock is an hour fast started within the gap");
    }

    @Check(
            rule = "12.4",
            description = "A run holds the job's lock, its token fences, and lastStart shows it",
            cause = DEPENDS_ON_MARKS)
    static void runHoldsJobLock(CheckScope scope) throws Exception {
        TestClient a = scope.newClient();
        TestClient b = scope.newClient();
        Instant first = a.readStoreTime().minusSeconds(60);
        Instant second = first.plusSeconds(1);
        Expect.equal("The last start of a job that never ran", b.lastStart(), Optional.empty());

        Hold run = startSlot(scope, a.job(), first);
        Expect.busy(b.plainLock(), "during a run of the job of that name");
        Expect.that(!closeIfStarted(b.job().tryStart(second)), "A slot was started during the run of an earlier one");
        Expect.that(!closeIfStarted(a.job().tryStartAfter(Duration.ofMillis(1))), "A run was started during another");
        Expect.equal("The last start", b.lastStart(), Optional.of(first));
        run.close();

        Expect.greaterThan(
                "The next run's token", startSlot(scope, b.job(), second).token(), run.token());
        Expect.equal("The last start", a.lastStart(), Optional.of(second));
    }

    @Check(
            rule = "12.5",
            description = "A slot too far from the store's clock is refused, and changes nothing",
            cause = DEPENDS_ON_MARKS)
    static void outOfRangeSlotIsRejected(CheckScope scope) {
        TestClient client = scope.newClient();
        DistributedJob job = client.job();
        Instant now = client.readStoreTime();
        Instant dayAgo = now.minus(Duration.ofDays(1));
        for (Instant slot : List.of(now.plusSeconds(8 * 60), dayAgo.minusSeconds(1), Instant.MAX, Instant.MIN)) {
            Expect.thrown(
                    IllegalArgumentException.class, "A start of " + slot, () -> closeIfStarted(job.tryStart(slot)));
            Expect.thrown(
                    IllegalArgumentException.class,
                    "A run of " + slot,
                    () -> job.runUntilDone(slot, Duration.ZERO, _ -> {}));
        }
        Expect.equal("The last start after refusals", client.lastStart(), Optional.empty());
        startSlot(scope, job, dayAgo.plusSeconds(3 * 60)).close();
        startSlot(scope, job, now.plusSeconds(5 * 60 - 1)).close();
    }

    @Check(
            rule = "12.5",
            description = "A job is refused at once, with the reason, if and only if the store has no marks",
            cause = "marks() does not always return the same result.")
    static void jobRequiresMarks(CheckScope scope) {
        TestClient client = scope.newClient();
        Action job = () -> client.locks().job(TestClient.NAME);
        if (client.store().delegate().marks().isPresent()) {
            startSlot(scope, client.job(), client.readStoreTime());
        } else {
            String message = String.valueOf(Expect.thrown(UnsupportedOperationException.class, "job", job)
                    .getMessage());
            Expect.that(message.contains("marks"), "The refusal of a job did not name its reason: " + message);
            Expect.equal("The last start on a store without marks", client.lastStart(), Optional.empty());
        }
    }
}
