package dev.holdfast.tck.internal.checks.lock;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockListener;
import dev.holdfast.LockMode;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.StoreException;
import dev.holdfast.tck.internal.checks.Check;
import dev.holdfast.tck.internal.checks.CheckScope;
import dev.holdfast.tck.internal.checks.CheckStage;
import dev.holdfast.tck.internal.client.LossRecorder;
import dev.holdfast.tck.internal.client.PendingAttempt;
import dev.holdfast.tck.internal.client.TestClient;
import dev.holdfast.tck.internal.fault.Call;
import dev.holdfast.tck.internal.support.Expect;
import dev.holdfast.tck.internal.support.Stopwatch;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Rules 11.1 to 11.4. The mass attempts here hang or fail before they reach the store. */
public final class IsolationChecks {
    private static final String STUCK = "stuck";
    /** More than the calls that a client has in flight to one partition. */
    private static final int STUCK_ATTEMPT_COUNT = 150;
    /** As {@code docs/options.md} states it. */
    private static final int MAX_WAITING_ATTEMPTS = 200_000;

    private static final int IN_DOUBT_CLAIM_COUNT = 50;

    private IsolationChecks() {}

    @Check(
            rule = "11.1",
            description = "A name whose calls hang delays no other name, and costs none its hold",
            stage = CheckStage.SLOW)
    static void stuckNameDelaysNoOtherName(CheckScope scope) throws Exception {
        Duration lease = scope.timing.mediumLease();
        TestClient client = scope.newClient(lease);
        TestClient otherClient = scope.newClient();
        // Taken together, so that their renewals fall into one batch.
        List<Hold> others = List.of(scope.acquire(client.lock("a")), scope.acquire(client.lock("b")));
        scope.acquire(client.lock(STUCK));
        Stopwatch taken = Stopwatch.start();

        client.faults().hangNames(STUCK::equals);
        assertOtherLockUnaffected(scope, client, otherClient, i -> STUCK);
        taken.sleepUntil(lease);
        for (Hold hold : others) {
            Expect.that(hold.isValid(), "Lock \"" + hold.name() + "\" was lost while the calls of another name hung");
        }
    }

    @Check(rule = "11.1", description = "A partition whose calls hang delays no other partition")
    static void stuckPartitionDelaysNoOtherPartition(CheckScope scope) throws Exception {
        TestClient client = scope.newClient();
        TestClient otherClient = scope.newClient();
        client.store().hangPartition(name -> name.startsWith(STUCK));
        assertOtherLockUnaffected(scope, client, otherClient, i -> STUCK + i);
    }

    /** Acquires and releases another lock while {@code STUCK_ATTEMPT_COUNT} attempts wait on names that hang. */
    private static void assertOtherLockUnaffected(
            CheckScope scope, TestClient client, TestClient otherClient, IntFunction<String> stuckName)
            throws Exception {
        List<PendingAttempt> stuckAttempts = IntStream.range(0, STUCK_ATTEMPT_COUNT)
                .mapToObj(i ->
                        scope.startAttempt("A stuck attempt", client.locks().fairLock(stuckName.apply(i))))
                .toList();
        try {
            Expect.waitUntil(
                    scope.timing.defaultTimeout(),
                    "No call had hung",
                    () -> client.faults().stuckCallCount() > 0);
            Hold hold = scope.startAttempt(
                            "An attempt on a free lock, while calls about others hung,", client.plainLock())
                    .awaitGrant();
            scope.startTask(hold::close)
                    .await("A release, while calls about other locks hung,", scope.timing.grantTimeout());
            scope.acquireNow(otherClient.plainLock(), "after its release, while calls about other locks hung");
        } finally {
            stuckAttempts.forEach(PendingAttempt::cancelOrRelease);
        }
    }

    @Check(
            rule = "11.2",
            description = "An attempt past the cap on waiting attempts is refused at once, and no hold is lost",
            stage = CheckStage.ISOLATED)
    static void attemptOverLimitIsRejected(CheckScope scope) throws Exception {
        TestClient client = scope.newClient();
        DistributedLock busy = client.plainLock();
        Hold otherClientHold = scope.acquire(scope.newClient().plainLock());
        Hold own = scope.acquire(client.lock("own"));
        // All attempts share one claim, so their number puts no load on the store.
        List<CompletableFuture<Hold>> waiting = new ArrayList<>();
        try {
            while (waiting.size() < MAX_WAITING_ATTEMPTS) {
                waiting.add(busy.acquireAsync(Duration.ofHours(1)));
            }
            PendingAttempt extra = scope.startAttempt("The attempt past the cap", busy);
            Expect.waitUntil(scope.timing.tolerance(), "The attempt past the cap was waiting", extra.future()::isDone);
            String message =
                    String.valueOf(Expect.thrown(LockUnavailableException.class, "That attempt", extra::awaitResult)
                            .getMessage());
            Expect.that(
                    message.replace(",", "").contains(Integer.toString(MAX_WAITING_ATTEMPTS)),
                    "The refusal did not name the cap: " + message);
            Expect.that(waiting.stream().noneMatch(CompletableFuture::isDone), "An attempt within the cap had ended");
        } finally {
            // This withdraws an attempt as cancelling does, but makes no stack trace for each.
            waiting.forEach(attempt -> attempt.complete(own));
        }
        own.close();
        otherClientHold.close();
        scope.acquire(busy);
    }

    @Check(
            rule = "11.3",
            description =
                    "Cleanup makes about ten calls a second in an outage, and one release for each claim after it",
            stage = CheckStage.SLOW)
    static void cleanupIsRateLimited(CheckScope scope) throws Exception {
        TestClient client = scope.newClient();
        client.store().mergePartitions();
        createInDoubtClaims(client);
        // Each attempt has sent one release itself. Only the retries after the attempts have ended count as cleanup.
        Stopwatch outage = Stopwatch.start();
        int before = client.calls().sentReleaseCount();
        Stopwatch.sleep(Duration.ofSeconds(2));
        int releaseCount = client.calls().sentReleaseCount() - before;
        Duration outageDuration = outage.elapsed();
        Expect.that(
                releaseCount <= 10 + 15 * outageDuration.toMillis() / 1_000,
                releaseCount + " releases were sent in an outage of " + Stopwatch.format(outageDuration));

        client.heal();
        Expect.waitUntil(
                scope.timing.defaultTimeout(),
                "The in-doubt claims had not all been released",
                () -> client.calls().completedReleaseCount() >= IN_DOUBT_CLAIM_COUNT);
        Stopwatch.sleep(Duration.ofMillis(2_500));
        // A release that gets a slow response is sent again, so a busy machine may see a few twice.
        Expect.that(
                client.calls().completedReleaseCount() < 2 * IN_DOUBT_CLAIM_COUNT,
                client.calls().completedReleaseCount() + " releases reached the store for " + IN_DOUBT_CLAIM_COUNT
                        + " claims");
    }

    @Check(
            rule = "11.3",
            description = "A release and a renewal do not wait for cleanup that hangs",
            stage = CheckStage.SLOW)
    static void stuckCleanupDelaysNoRenewalOrRelease(CheckScope scope) throws Exception {
        TestClient client = scope.newClient(scope.timing.mediumLease());
        TestClient otherClient = scope.newClient();
        client.store().mergePartitions();
        Hold released = scope.acquire(client.plainLock());
        Hold renewed = scope.acquire(client.lock("renewed"));
        createInDoubtClaims(client);
        client.faults().hangNames(name -> name.startsWith(STUCK));
        Expect.waitUntil(
                scope.timing.defaultTimeout(),
                "The cleanup had made no progress",
                () -> client.faults().stuckCallCount() >= 8);

        int renewals = client.calls().renewalCount();
        scope.startTask(released::close).await("A release beside cleanup that hung", scope.timing.grantTimeout());
        scope.acquireNow(otherClient.plainLock(), "after a release beside cleanup that hung");
        Expect.waitUntil(
                scope.timing.lossTimeout(scope.timing.mediumLease()),
                "There was no renewal beside cleanup that hung",
                () -> client.calls().renewalCount() > renewals);
        renewed.close();
    }

    /** Starts an outage of some names, and makes attempts whose claims the engine must treat as possibly stored. */
    private static void createInDoubtClaims(TestClient client) {
        client.faults().failNames(name -> name.startsWith(STUCK));
        for (int i = 0; i < IN_DOUBT_CLAIM_COUNT; i++) {
            Expect.thrown(
                    LockUnavailableException.class, "An attempt in an outage", client.lock(STUCK + i)::tryAcquire);
        }
    }

    @Check(rule = "11.3", description = "A claim that was certainly not sent is not released")
    static void unsentClaimIsNotReleased(CheckScope scope) throws Exception {
        TestClient client = scope.newClient();
        client.faults().beforeNext(Call.CLAIM, () -> {
            throw StoreException.notSent("Connection refusal injected by the conformance kit", null);
        });
        scope.acquire(client.plainLock());
        scope.sleepQuietPeriod();
        Expect.equal("The number of releases", client.calls().sentReleaseCount(), 0);
    }

    @Check(
            rule = "11.4",
            description = "Holds are renewed and losses declared while stages, onLost actions and the listener block",
            stage = CheckStage.SLOW)
    static void blockedUserCodeDelaysNoRenewal(CheckScope scope) throws Exception {
        CompletableFuture<Boolean> unblocked = new CompletableFuture<>();
        AtomicInteger blocked = new AtomicInteger();
        Runnable block = () -> {
            blocked.incrementAndGet();
            unblocked.join();
        };
        LockListener listener = new LockListener() {
            @Override
            public void onAcquired(String name, LockMode mode, Duration waited) {
                block.run();
            }
        };
        Duration lease = scope.timing.mediumLease();
        TestClient client = scope.newClient(scope.options().withLease(lease).withListener(listener));
        TestClient otherClient = scope.newClient();
        try {
            Hold kept = scope.acquire(client.lock("kept"));
            Hold lost = scope.acquire(client.lock("lost"));
            lost.onLost(_ -> block.run());
            Hold writer = scope.acquire(otherClient.writeLock());
            int stages = 5;
            for (int i = 0; i < stages; i++) {
                var _ = scope.enqueueWaiter("A reader", client, client.readLock())
                        .future()
                        .thenRun(block);
            }
            writer.close();
            Expect.waitUntil(
                    scope.timing.defaultTimeout(),
                    "Not every stage and the listener had run",
                    () -> blocked.get() > stages);

            Stopwatch allBlocked = Stopwatch.start();
            otherClient.forceReleaseHolder("lost");
            Expect.waitUntil(
                    scope.timing.lossTimeout(lease),
                    "The holder had not been notified of its loss",
                    () -> blocked.get() > stages + 1);
            allBlocked.sleepUntil(lease);
            Expect.that(kept.isValid(), "A hold was lost while user code blocked");
        } finally {
            unblocked.complete(true);
        }
    }

    @Check(
            rule = "11.4",
            description = "After an Error from the store or from user code, holds are renewed and no name stays locked",
            stage = CheckStage.SLOW)
    static void errorDoesNotStopRenewal(CheckScope scope) throws Exception {
        Runnable error = () -> {
            throw new StackOverflowError("Thrown on purpose by the conformance kit");
        };
        Duration lease = scope.timing.mediumLease();
        TestClient client = scope.newClient(lease);
        TestClient otherClient = scope.newClient();
        Hold kept = scope.acquire(client.lock("kept"));
        client.faults().beforeNext(Call.RENEW, error);

        client.faults().afterNext(Call.CLAIM, error);
        scope.acquire(client.lock("claimed")).close();
        scope.acquire(otherClient.lock("claimed"));

        Hold released = scope.acquire(client.lock("released"));
        client.faults().beforeNext(Call.RELEASE, error);
        released.close();
        scope.acquire(otherClient.lock("released"));

        Hold lost = scope.acquire(client.lock("lost"));
        lost.onLost(_ -> error.run());
        LossRecorder loss = LossRecorder.attachTo(lost);
        otherClient.forceReleaseHolder("lost");
        loss.awaitLoss(scope.timing.lossTimeout(lease));
        int renewals = client.calls().renewalCount();
        Expect.waitUntil(
                scope.timing.lossTimeout(lease),
                "There was no renewal after the Errors",
                () -> client.calls().renewalCount() > renewals);
        kept.close();
    }
}
