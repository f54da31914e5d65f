package dev.holdfast.tck.internal.checks.coordination;

import dev.holdfast.DistributedSemaphore;
import dev.holdfast.Hold;
import dev.holdfast.tck.internal.checks.Check;
import dev.holdfast.tck.internal.checks.CheckScope;
import dev.holdfast.tck.internal.client.PendingAttempt;
import dev.holdfast.tck.internal.client.TestClient;
import dev.holdfast.tck.internal.support.Action;
import dev.holdfast.tck.internal.support.Expect;
import dev.holdfast.tck.internal.support.SkipException;
import dev.holdfast.tck.internal.support.Task;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Rules 14.1, 14.2 and 14.4: how many permits there are. */
public final class SemaphoreChecks {
    static final String DEPENDS_ON_INSPECT =
            "A semaphore counts the holders that inspect shows, so that must be complete and up to date.";

    private SemaphoreChecks() {}

    @Check(
            rule = "14.1",
            description = "Contending threads and clients never have more than N permits",
            cause = DEPENDS_ON_INSPECT)
    static void permitsNeverExceedLimit(CheckScope scope) throws Exception {
        // On a slow machine the short holds may never overlap, so the threads start while the semaphore is full.
        DistributedSemaphore full = scope.newClient().semaphore(2);
        List<Hold> taken =
                List.of(scope.acquireNow(full, "with none in use"), scope.acquireNow(full, "with 1 of 2 in use"));
        AtomicInteger activeCount = new AtomicInteger(taken.size());
        List<Task> threads = new ArrayList<>();
        for (TestClient client : List.of(scope.newClient(), scope.newClient(), scope.newClient())) {
            Action work = () -> {
                for (int round = 0; round < 3; round++) {
                    try (Hold _ = client.semaphore(2).acquire(scope.timing.defaultTimeout())) {
                        int now = activeCount.incrementAndGet();
                        Thread.sleep(40);
                        activeCount.decrementAndGet();
                        Expect.that(now <= 2, now + " permits of 2 were in use");
                    }
                }
            };
            threads.addAll(List.of(scope.startTask(work), scope.startTask(work)));
        }
        Expect.that(full.tryAcquire().isEmpty(), "3 permits of 2 were in use");
        for (Hold permit : taken) {
            activeCount.decrementAndGet();
            permit.close();
        }
        Task.awaitAll("A contending thread", threads);
    }

    @Check(
            rule = "14.1",
            description = "Clients that disagree on N stay within the largest",
            cause = DEPENDS_ON_INSPECT)
    static void differentLimitsStayWithinLargest(CheckScope scope) {
        DistributedSemaphore twoPermits = scope.newClient().semaphore(2);
        DistributedSemaphore threePermits = scope.newClient().semaphore(3);
        Hold first = scope.acquireNow(twoPermits, "with none in use");
        Hold second = scope.acquireNow(threePermits, "with 1 of 3 in use");
        Expect.noPermit(twoPermits, "with 2 of 2 in use");
        scope.acquireNow(threePermits, "with 2 of 3 in use");
        Expect.noPermit(threePermits, "with 3 of 3 in use");
        first.close();
        Expect.noPermit(twoPermits, "with 2 of 2 in use, both by another client");
        second.close();
        scope.acquireNow(twoPermits, "with 1 of 2 in use");
    }

    @Check(
            rule = "14.2",
            description = "N tries at the same time all succeed, and one more fails",
            cause = DEPENDS_ON_INSPECT)
    static void concurrentAttemptsUpToLimitSucceed(CheckScope scope) throws Exception {
        List<DistributedSemaphore> tries = Stream.of(scope.newClient(), scope.newClient(), scope.newClient())
                .flatMap(client -> Stream.of(client.semaphore(6), client.semaphore(6)))
                .toList();
        for (int round = 0; round < 3; round++) {
            List<Hold> permits =
                    scope.callSimultaneously(tries, each -> scope.acquireNow(each, "to one of 6 tries for 6 permits"));
            Expect.noPermit(tries.get(round), "with 6 of 6 in use");
            permits.forEach(Hold::close);
        }
    }

    @Check(
            rule = "14.2",
            description = "Permits and the exclusive lock of their name exclude each other",
            cause = DEPENDS_ON_INSPECT)
    static void permitsExcludeExclusiveLock(CheckScope scope) throws Exception {
        TestClient locker = scope.newClient();
        DistributedSemaphore semaphore = scope.newClient().semaphore(3);
        Hold hold = scope.acquire(locker.plainLock());
        Expect.noPermit(semaphore, "while its name was locked exclusively");
        PendingAttempt waiter = scope.startAttempt("The waiter for a permit", semaphore);
        hold.close();
        waiter.awaitGrant();
        Expect.busy(locker.plainLock(), "while a permit of its name was in use");
    }

    @Check(
            rule = "14.4",
            description = "Permits have different tokens, if the store's shared grants do",
            cause = "Only some shared grants get a token of their own.")
    static void permitTokensAreDistinct(CheckScope scope) throws Exception {
        List<TestClient> clients = List.of(scope.newClient(), scope.newClient());
        Set<Long> readerTokens = new HashSet<>();
        for (TestClient client : clients) {
            readerTokens.add(scope.acquire(client.locks().readWriteLock("other").readLock())
                    .token());
        }
        if (readerTokens.size() == 1) {
            throw new SkipException("the store gives readers that hold together one token");
        }
        Set<Long> permitTokens = new HashSet<>();
        for (int round = 0; round < 2; round++) {
            List<Hold> permits = IntStream.range(0, 3)
                    .mapToObj(i -> scope.acquireNow(clients.get(i % 2).semaphore(3), "with " + i + " of 3 in use"))
                    .toList();
            for (Hold permit : permits) {
                Expect.that(permitTokens.add(permit.token()), "Two permits had the token " + permit.token());
                permit.close();
            }
        }
    }
}
