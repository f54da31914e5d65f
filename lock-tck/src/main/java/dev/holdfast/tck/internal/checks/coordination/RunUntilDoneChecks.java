package dev.holdfast.tck.internal.checks.coordination;

import dev.holdfast.DistributedJob;
import dev.holdfast.Hold;
import dev.holdfast.LockLostException;
import dev.holdfast.tck.internal.checks.Check;
import dev.holdfast.tck.internal.checks.CheckScope;
import dev.holdfast.tck.internal.checks.CheckStage;
import dev.holdfast.tck.internal.client.LossRecorder;
import dev.holdfast.tck.internal.client.TestClient;
import dev.holdfast.tck.internal.fault.Call;
import dev.holdfast.tck.internal.process.RemoteClient;
import dev.holdfast.tck.internal.support.Expect;
import dev.holdfast.tck.internal.support.Stopwatch;
import dev.holdfast.tck.internal.support.Task;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Rule 12.3: jobs that run until they are done. */
public final class RunUntilDoneChecks {
    private static final Duration WAIT = Duration.ofHours(1);

    /** A client that waits in {@code runUntilDone} behind another's run. */
    private static final class Standby {
        private final CompletableFuture<Long> token = new CompletableFuture<>();
        private final Task task;

        Standby(CheckScope scope, TestClient client, Instant slot) throws Exception {
            task = scope.startBlockedTask(client, () -> {
                boolean worked = client.job().runUntilDone(slot, WAIT, run -> token.complete(run.token()));
                Expect.equal("The result of runUntilDone", worked, token.isDone());
            });
        }

        boolean awaitRanWork(Duration bound) throws Exception {
            task.await("The wait of the client on standby", bound);
            return token.isDone();
        }
    }

    /** A run whose work has started, and blocks until the check calls {@code finishWith}. */
    private static final class Runner {
        private final CompletableFuture<Hold> hold = new CompletableFuture<>();
        private final CompletableFuture<Runnable> lastStep = new CompletableFuture<>();
        private final Task task;

        Runner(CheckScope scope, DistributedJob job, Instant slot) throws Exception {
            scope.addCleanup(() -> lastStep.complete(() -> {}));
            task = scope.startTask(() -> Expect.that(
                    job.runUntilDone(slot, WAIT, run -> {
                        hold.complete(run);
                        lastStep.join().run();
                    }),
                    "runUntilDone returned false for a new slot"));
            Expect.waitUntil(
                    scope.timing.defaultTimeout(), "The work had not begun", () -> hold.isDone() || task.isDone());
            if (!hold.isDone()) {
                task.await("The run");
            }
        }

        void finishWith(Runnable step) throws Exception {
            lastStep.complete(step);
            task.await("The run");
        }
    }

    private RunUntilDoneChecks() {}

    @Check(
            rule = "12.3",
            description = "A slot is done when its work returns, and standbys do not repeat it",
            cause = JobChecks.DEPENDS_ON_MARKS)
    static void completedSlotIsNotRepeated(CheckScope scope) throws Exception {
        TestClient client = scope.newClient();
        TestClient other = scope.newClient();
        Instant slot = client.readStoreTime();
        Runner runner = new Runner(scope, client.job(), slot);
        Standby standby = new Standby(scope, other, slot);
        Expect.equal("The last start, before the work was done,", other.lastStart(), Optional.empty());
        client.faults().dropNextReply(Call.RAISE_MARK);
        runner.finishWith(() -> {});
        Expect.that(!standby.awaitRanWork(scope.timing.grantTimeout()), "A slot that was done was run again");
        Expect.that(
                !other.job().runUntilDone(slot.minusMillis(1), WAIT, _ -> {}),
                "A slot was run after a later one was done");
        Expect.equal("The last start", other.lastStart(), Optional.of(slot));
    }

    @Check(rule = "12.3", description = "A standby takes over if the work throws", cause = JobChecks.DEPENDS_ON_MARKS)
    static void standbyRunsAfterException(CheckScope scope) throws Exception {
        TestClient other = scope.newClient();
        Instant slot = other.readStoreTime();
        Runner runner = new Runner(scope, scope.newClient().job(), slot);
        Standby standby = new Standby(scope, other, slot);
        Expect.thrown(
                ArithmeticException.class,
                "A run whose work threw",
                () -> runner.finishWith(() -> {
                    throw new ArithmeticException("Thrown by the conformance kit");
                }));
        Expect.that(standby.awaitRanWork(scope.timing.grantTimeout()), "A slot whose work threw counted as done");
    }

    @Check(
            rule = "12.3",
            description = "Work that returns after the loss of its hold does not count",
            cause = JobChecks.DEPENDS_ON_MARKS,
            stage = CheckStage.SLOW)
    static void runWithLostHoldIsNotDone(CheckScope scope) throws Exception {
        TestClient other = scope.newClient();
        Instant slot = other.readStoreTime();
        Runner runner =
                new Runner(scope, scope.newClient(scope.timing.shortLease()).job(), slot);
        other.forceReleaseHolder(TestClient.NAME);
        LossRecorder.attachTo(runner.hold.join()).awaitLoss(scope.timing.lossTimeout(scope.timing.shortLease()));
        Expect.thrown(LockLostException.class, "A run that had lost its hold", () -> runner.finishWith(() -> {}));
        Expect.that(other.job().runUntilDone(slot, WAIT, _ -> {}), "A slot whose hold was lost counted as done");
    }

    @Check(
            rule = "12.3",
            description = "A standby takes over within a lease if the runner is killed",
            cause = JobChecks.DEPENDS_ON_MARKS,
            stage = CheckStage.KILLED_SKEWED_CHILD)
    static void standbyRunsAfterKill(CheckScope scope) throws Exception {
        TestClient localClient = scope.newClient();
        Instant slot = localClient.readStoreTime();
        RemoteClient runner = scope.newKillableClient(scope.timing.shortLease());
        long token = runner.runUntilLost(slot);
        Standby standby = new Standby(scope, localClient, slot);
        Stopwatch killed = runner.injectFaultAfter(
                () -> Expect.that(!standby.task.isDone(), "A client left standby while the runner was alive"));
        Expect.that(
                standby.awaitRanWork(killed.remaining(scope.timing.expiryTimeout(scope.timing.shortLease()))),
                "The slot of a killed runner counted as done");
        Expect.greaterThan("The token of the run that took over", standby.token.join(), token);
    }
}
