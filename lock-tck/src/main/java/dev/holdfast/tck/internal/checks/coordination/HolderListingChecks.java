package dev.holdfast.tck.internal.checks.coordination;

import dev.holdfast.ClaimInfo;
import dev.holdfast.LockMode;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.StoreException;
import dev.holdfast.tck.internal.checks.Check;
import dev.holdfast.tck.internal.checks.CheckScope;
import dev.holdfast.tck.internal.checks.CheckStage;
import dev.holdfast.tck.internal.client.TestClient;
import dev.holdfast.tck.internal.support.Expect;
import dev.holdfast.tck.internal.support.Stopwatch;
import dev.holdfast.tck.internal.support.Task;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** What rule 14.1 requires of {@code inspect}: each holder that it omits allows one permit too many. */
public final class HolderListingChecks {
    /** Past the page sizes and limits that stores commonly have. */
    private static final int READER_COUNT = 130;

    private static final int MIN_CLAIMS_PER_CLIENT = 8;

    private HolderListingChecks() {}

    @Check(
            rule = "14.1",
            description = "inspect shows every reader that holds throughout, while others are added and removed",
            cause = "inspect is stale, leaves out other clients' readers, or reads the queue in steps between which it"
                    + " shifts.")
    static void inspectIsCompleteUnderChurn(CheckScope scope) throws Exception {
        Set<String> holding = ConcurrentHashMap.newKeySet();
        Set<String> released = ConcurrentHashMap.newKeySet();
        List<TestClient> clients = List.of(scope.newClient(), scope.newClient(), scope.newClient());
        addSharedClaim(scope, clients.getFirst(), holding);
        List<Task> readers = clients.subList(1, 3).stream()
                .map(client -> scope.startTask(() -> claimAndReleaseRepeatedly(scope, client, holding, released)))
                .toList();
        boolean isLastRound = false;
        for (int round = 0; !isLastRound; round++) {
            isLastRound = readers.stream().allMatch(Task::isDone);
            Set<String> heldThroughout = new HashSet<>(holding);
            Set<String> releasedBefore = new HashSet<>(released);
            List<String> listed = getHolderIds(clients.get(round % 3));
            heldThroughout.retainAll(holding);
            listed.forEach(heldThroughout::remove);
            Expect.that(heldThroughout.isEmpty(), "inspect left out readers that held throughout: " + heldThroughout);
            Expect.that(Collections.disjoint(releasedBefore, listed), "inspect showed a reader that had been released");
            Thread.sleep(5);
        }
        Task.awaitAll("A reader", readers);
    }

    /** Releases the oldest claim first, so that the indexes of the others keep changing. */
    private static void claimAndReleaseRepeatedly(
            CheckScope scope, TestClient client, Set<String> holding, Set<String> released) throws Exception {
        Deque<Claim> ownClaims = new ArrayDeque<>();
        Stopwatch stopwatch = Stopwatch.start();
        for (int round = 0; round < 6 || (round < 30 && !stopwatch.hasElapsed(Duration.ofSeconds(2))); round++) {
            ownClaims.add(addSharedClaim(scope, client, holding));
            Thread.sleep(5);
            if (ownClaims.size() > 3) {
                Claim oldest = ownClaims.remove();
                holding.remove(oldest.id());
                client.store().delegate().release(oldest.name(), oldest.id());
                released.add(oldest.id());
            }
        }
    }

    @Check(
            rule = "14.1",
            description = "inspect shows all the readers of a lock that has many",
            cause = "inspect has a limit, or reads only the first page.",
            stage = CheckStage.SLOW)
    static void inspectListsAllOfManyReaders(CheckScope scope) throws Exception {
        Set<String> holding = ConcurrentHashMap.newKeySet();
        List<TestClient> clients = List.of(scope.newClient(), scope.newClient());
        int minCount = MIN_CLAIMS_PER_CLIENT * clients.size();
        int targetCount = scope.fixture.dropsClaimsWithConnection() ? minCount : READER_COUNT;
        // Nothing renews these claims, so the last must be in well before the first expires.
        Stopwatch stopwatch = Stopwatch.start();
        for (int i = 0;
                i < targetCount
                        && !stopwatch.hasElapsed(scope.timing.longLease().dividedBy(3));
                i++) {
            try {
                addSharedClaim(scope, clients.get(i % 2), holding);
            } catch (StoreException limitReached) {
                if (i < minCount) {
                    throw limitReached;
                }
                break;
            }
        }
        List<String> listed = getHolderIds(scope.newClient());
        Expect.that(
                listed.size() == holding.size() && holding.containsAll(listed),
                "inspect showed " + listed.size() + " of " + holding.size() + " readers");
    }

    /** Adds a shared claim directly to the store, so that its id is known. */
    private static Claim addSharedClaim(CheckScope scope, TestClient client, Set<String> holding) throws Exception {
        LockStore store = client.store().delegate();
        Claim claim = client.store().newClaim(TestClient.NAME, LockMode.SHARED);
        if (store.claim(claim).state() != ClaimStatus.State.HELD) {
            Expect.waitUntil(
                    scope.timing.grantTimeout(),
                    "A reader among readers had not been granted",
                    () -> store.renew(List.of(claim)).getFirst().state() == ClaimStatus.State.HELD);
        }
        holding.add(claim.id());
        scope.addCleanup(() -> {
            if (holding.contains(claim.id())) {
                store.release(claim.name(), claim.id());
            }
        });
        return claim;
    }

    private static List<String> getHolderIds(TestClient client) {
        return client.inspect().holders().stream().map(ClaimInfo::id).toList();
    }
}
