package dev.holdfast.tck.internal.checks.coordination;

import dev.holdfast.Candidate;
import dev.holdfast.ClaimInfo;
import dev.holdfast.Hold;
import dev.holdfast.spi.StoreException;
import dev.holdfast.tck.internal.checks.Check;
import dev.holdfast.tck.internal.checks.CheckScope;
import dev.holdfast.tck.internal.checks.CheckStage;
import dev.holdfast.tck.internal.client.LossRecorder;
import dev.holdfast.tck.internal.client.TestClient;
import dev.holdfast.tck.internal.fault.Call;
import dev.holdfast.tck.internal.fault.FaultSite;
import dev.holdfast.tck.internal.process.RemoteClient;
import dev.holdfast.tck.internal.support.Expect;
import dev.holdfast.tck.internal.support.LogRecorder;
import dev.holdfast.tck.internal.support.Stopwatch;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.logging.Level;
import java.util.stream.Stream;

/** Section 13. */
public final class ElectionChecks {
    private static final String DEPENDS_ON_LOCKS =
            "An election satisfies this clause if the fair lock is correct. Fix any failure of LockContract"
                    + " first.";

    /** The maximum backoff of a candidate after its first failure. */
    private static final Duration MAX_FIRST_BACKOFF = Duration.ofSeconds(2);

    private ElectionChecks() {}

    @Check(rule = "13.1", description = "Terms never overlap, and their tokens increase", cause = DEPENDS_ON_LOCKS)
    static void termsNeverOverlap(CheckScope scope) throws Exception {
        List<Hold> terms = new CopyOnWriteArrayList<>();
        AtomicInteger overlaps = new AtomicInteger();
        Candidate shortTermCandidate = term -> {
            terms.add(term);
            if (terms.stream().filter(Hold::isValid).count() > 1) {
                overlaps.incrementAndGet();
            }
            if (terms.size() < 12) {
                Thread.sleep(20);
                term.close();
            }
        };
        TestClient sharedClient = scope.newClient();
        List<RecordingCandidate> candidates = Stream.of(
                        sharedClient, sharedClient, scope.newClient(), scope.newClient())
                .map(client -> RecordingCandidate.join("A candidate", client, shortTermCandidate))
                .toList();
        Expect.waitUntil(scope.timing.defaultTimeout(), "There had not been 12 terms", () -> terms.size() >= 12);
        candidates.forEach(RecordingCandidate::closeAndVerifyCallbacks);
        Expect.equal("The number of terms that began during another", overlaps.get(), 0);
        for (int i = 1; i < terms.size(); i++) {
            Expect.greaterThan(
                    "A term's token", terms.get(i).token(), terms.get(i - 1).token());
        }
    }

    @Check(
            rule = "13.1",
            description = "The term of a leader that is partitioned is invalid before the next begins",
            cause = DEPENDS_ON_LOCKS,
            stage = CheckStage.SLOW,
            atBothSites = true)
    static void partitionedTermEndsBeforeNext(CheckScope scope) throws Exception {
        if (scope.site() == FaultSite.SPI) {
            scope.assumeLeasePerClaim();
        }
        TestClient client = scope.newFaultyClient(scope.timing.shortLease());
        Hold first = RecordingCandidate.startLeader(scope, client).awaitTerm(1, Duration.ZERO);
        CompletableFuture<Boolean> overlapped = new CompletableFuture<>();
        RecordingCandidate next = RecordingCandidate.startFollower(
                scope, "The next candidate", scope.newClient(), term -> overlapped.complete(first.isValid()));
        client.hangCalls();
        Hold second = next.awaitTerm(1, scope.timing.expiryTimeout(scope.timing.shortLease()));
        Expect.that(!overlapped.get(), "A term began while that of a leader that was partitioned was valid");
        Expect.greaterThan("The next term's token", second.token(), first.token());
    }

    @Check(
            rule = "13.2",
            description =
                    "A term becomes invalid, onElected is interrupted, onDeposed runs, and then the next candidate "
                            + "is elected",
            cause = DEPENDS_ON_LOCKS)
    static void stepDownRunsCallbacksInOrder(CheckScope scope) throws Exception {
        CompletableFuture<Boolean> validWhenInterrupted = new CompletableFuture<>();
        BlockingCandidate slow = new BlockingCandidate(scope, term -> {
            try {
                new CountDownLatch(1).await();
            } catch (InterruptedException e) {
                validWhenInterrupted.complete(term.isValid());
            }
        });
        RecordingCandidate leader = RecordingCandidate.startLeader(scope, scope.newClient(), slow);
        RecordingCandidate next = RecordingCandidate.startFollower(scope, "The next candidate", scope.newClient());
        Expect.that(leader.election().term().isPresent(), "The leader's election showed no term");

        leader.election().stepDown();
        Expect.that(leader.election().term().isEmpty(), "The election showed a term after stepDown");
        Expect.waitUntil(scope.timing.grantTimeout(), "onDeposed had not been called", slow.deposeStarted::isDone);
        Expect.that(!validWhenInterrupted.getNow(true), "onElected was not interrupted between the end and onDeposed");
        scope.sleepQuietPeriod();
        next.assertNeverElected("while the last leader's onDeposed was running");
        slow.mayReturn.complete(true);
        next.awaitTerm(1, scope.timing.grantTimeout());
        leader.closeAndVerifyCallbacks();
    }

    @Check(
            rule = "13.2",
            description =
                    "A callback that hangs keeps the lock for one lease, and its candidate does not rejoin until it"
                            + " returns",
            cause = DEPENDS_ON_LOCKS,
            stage = CheckStage.SLOW)
    static void blockedCallbackHoldsLockForOneLease(CheckScope scope) throws Exception {
        Duration lease = scope.timing.shortLease();
        BlockingCandidate stuck = new BlockingCandidate(scope, _ -> {});
        RecordingCandidate leader = RecordingCandidate.startLeader(scope, scope.newClient(lease), stuck);
        RecordingCandidate next = RecordingCandidate.startFollower(scope, "The next candidate", scope.newClient());
        Stopwatch ended = Stopwatch.start();
        leader.election().stepDown();
        next.awaitTerm(1, lease.plus(scope.timing.grantTimeout()));
        Expect.atLeast("The next term", ended.elapsed(), lease);

        next.closeAndVerifyCallbacks();
        scope.sleepQuietPeriod();
        Expect.equal("The number of terms of a candidate whose onDeposed still ran", leader.termCount(), 1);
        stuck.mayReturn.complete(true);
        leader.awaitTerm(2, scope.timing.grantTimeout());
        leader.closeAndVerifyCallbacks();
    }

    @Check(
            rule = "13.3",
            description = "Candidates lead in order, after a step down, a closed election and a closed client",
            cause = DEPENDS_ON_LOCKS)
    static void candidatesLeadInOrder(CheckScope scope) throws Exception {
        TestClient observer = scope.newClient(scope.options().withClientName("first"));
        TestClient closing = scope.newClient();
        RecordingCandidate first = RecordingCandidate.startLeader(scope, observer);
        RecordingCandidate second = RecordingCandidate.startFollower(scope, "The second candidate", scope.newClient());
        RecordingCandidate third = RecordingCandidate.startFollower(scope, "The third candidate", closing);
        Expect.equal(
                "The leader, as another candidate saw it,",
                third.election().leader().map(ClaimInfo::clientName),
                Optional.of("first"));

        first.election().stepDown();
        second.awaitTerm(1, scope.timing.grantTimeout());
        third.assertNeverElected("before the second");
        Expect.waitUntil(
                scope.timing.grantTimeout(),
                "The candidate that stepped down had not rejoined",
                () -> observer.calls().queuedCount() > 0);
        second.closeAndVerifyCallbacks();
        third.awaitTerm(1, scope.timing.grantTimeout());
        Expect.equal("The number of terms of the candidate that had rejoined", first.termCount(), 1);

        Stopwatch closed = Stopwatch.start();
        closing.locks().close();
        first.awaitTerm(2, closed.remaining(scope.timing.grantTimeout()));
        Expect.atMost(
                "The election after a leader's client closed",
                closed.elapsed(),
                scope.timing.grantTimeout().multipliedBy(2));
        third.closeAndVerifyCallbacks();
        first.closeAndVerifyCallbacks();
    }

    @Check(
            rule = "13.3",
            description = "The next leads within a lease of the leader's kill",
            cause = DEPENDS_ON_LOCKS,
            stage = CheckStage.KILLED_SKEWED_CHILD)
    static void killedLeaderIsReplaced(CheckScope scope) throws Exception {
        RemoteClient leader = scope.newKillableClient(scope.timing.shortLease());
        long token = leader.becomeLeader();
        RecordingCandidate next = RecordingCandidate.startFollower(scope, "The next candidate", scope.newClient());
        Stopwatch killed = leader.injectFaultAfter(() -> next.assertNeverElected("while the leader was alive"));
        Hold term = next.awaitTerm(1, killed.remaining(scope.timing.expiryTimeout(scope.timing.shortLease())));
        Expect.greaterThan("The next term's token", term.token(), token);
    }

    @Check(
            rule = "13.4",
            description = "A leader that loses its lock is deposed, and rejoins",
            cause = DEPENDS_ON_LOCKS,
            stage = CheckStage.SLOW)
    static void leaderRejoinsAfterLoss(CheckScope scope) throws Exception {
        RecordingCandidate leader = RecordingCandidate.startLeader(scope, scope.newClient(scope.timing.shortLease()));
        Hold first = leader.awaitTerm(1, Duration.ZERO);
        LossRecorder loss = LossRecorder.attachTo(first);
        scope.newClient().forceReleaseHolder(TestClient.NAME);
        loss.awaitLoss(scope.timing.lossTimeout(scope.timing.shortLease()));
        Expect.greaterThan(
                "The token of the term after a loss",
                leader.awaitTerm(2, scope.timing.defaultTimeout()).token(),
                first.token());
        leader.closeAndVerifyCallbacks();
    }

    @Check(
            rule = "13.4",
            description = "A candidate that joins during an outage is elected after it",
            cause = DEPENDS_ON_LOCKS,
            stage = CheckStage.SLOW,
            atBothSites = true)
    static void candidateIsElectedAfterOutage(CheckScope scope) throws Exception {
        TestClient client = scope.newFaultyClient(scope.timing.longLease());
        client.failCalls();
        RecordingCandidate candidate = RecordingCandidate.join("The candidate", client, _ -> {});
        Expect.waitUntil(
                scope.timing.defaultTimeout(),
                "No call had failed",
                () -> client.calls().failureCount() > 0);
        candidate.assertNeverElected("during an outage");
        client.heal();
        candidate.awaitTerm(1, scope.timing.defaultTimeout());
        candidate.closeAndVerifyCallbacks();
    }

    @Check(
            rule = "13.4",
            description = "A candidate that the store refuses logs the cause, and rejoins",
            cause = DEPENDS_ON_LOCKS,
            stage = CheckStage.SLOW)
    static void candidateRejoinsAfterPermanentFailure(CheckScope scope) throws Exception {
        TestClient client = scope.newClient();
        String cause = "Refused in " + scope.namespace;
        client.faults().beforeNext(Call.CLAIM, () -> {
            throw StoreException.permanentFailure(cause, null);
        });
        try (LogRecorder log = LogRecorder.open()) {
            RecordingCandidate.join("The candidate", client, _ -> {})
                    .awaitTerm(1, MAX_FIRST_BACKOFF.plus(scope.timing.grantTimeout()));
            Expect.that(log.contains(Level.WARNING, cause), "No warning showed the store's refusal");
        }
    }

    @Check(
            rule = "13.4",
            description = "A candidate whose callbacks throw logs the causes, and rejoins",
            cause = DEPENDS_ON_LOCKS,
            stage = CheckStage.SLOW)
    static void candidateRejoinsAfterCallbackThrows(CheckScope scope) throws Exception {
        AtomicInteger calls = new AtomicInteger();
        Candidate failing = new Candidate() {
            @Override
            public void onElected(Hold term) {
                onDeposed(term);
            }

            @Override
            public void onDeposed(Hold term) {
                if (calls.incrementAndGet() <= 2) {
                    throw new IllegalStateException(scope.namespace + " call " + calls);
                }
            }
        };
        try (LogRecorder log = LogRecorder.open()) {
            RecordingCandidate candidate = RecordingCandidate.startLeader(scope, scope.newClient(), failing);
            candidate.awaitTerm(2, MAX_FIRST_BACKOFF.plus(scope.timing.grantTimeout()));
            candidate.closeAndVerifyCallbacks();
            Expect.that(
                    log.contains(Level.WARNING, scope.namespace + " call 1"), "No warning showed why onElected failed");
            Expect.that(
                    log.contains(Level.WARNING, scope.namespace + " call 2"), "No warning showed why onDeposed failed");
        }
    }

    /** A candidate whose {@code onDeposed} returns only when the check lets it. */
    private static final class BlockingCandidate implements Candidate {
        private final CompletableFuture<Boolean> deposeStarted = new CompletableFuture<>();
        private final CompletableFuture<Boolean> mayReturn = new CompletableFuture<>();
        private final Candidate onElectedAction;

        BlockingCandidate(CheckScope scope, Candidate onElectedAction) {
            this.onElectedAction = onElectedAction;
            scope.addCleanup(() -> mayReturn.complete(true));
        }

        @Override
        public void onElected(Hold term) throws Exception {
            onElectedAction.onElected(term);
        }

        @Override
        public void onDeposed(Hold term) {
            deposeStarted.complete(true);
            mayReturn.join();
        }
    }
}
