package dev.holdfast.tck.internal.checks.lock;

import dev.holdfast.ClaimInfo;
import dev.holdfast.DistributedReadWriteLock;
import dev.holdfast.Hold;
import dev.holdfast.LockAdmin;
import dev.holdfast.LockInfo;
import dev.holdfast.tck.internal.checks.Check;
import dev.holdfast.tck.internal.checks.CheckScope;
import dev.holdfast.tck.internal.client.PendingAttempt;
import dev.holdfast.tck.internal.client.TestClient;
import dev.holdfast.tck.internal.support.Expect;
import dev.holdfast.tck.internal.support.Stopwatch;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/** Rules 10.1 and 10.2. */
public final class AdminChecks {
    private AdminChecks() {}

    @Check(
            rule = "10.1",
            description = "inspect shows holders and waiters in order, with id, client name, mode and age",
            cause = "The store loses or garbles a field of the claim, or counts its age from the last renewal.")
    static void inspectShowsClaimFields(CheckScope scope) throws Exception {
        String specialCharacters = "w\u00e9b 1: a|b,\"c\"\t'd'";
        TestClient a = scope.newClient(
                scope.options().withClientName(specialCharacters).withLease(scope.timing.shortLease()));
        TestClient b = scope.newClient(scope.options().withClientName("b"));
        TestClient admin = scope.newClient();
        Expect.equal("A lock that was never used", admin.inspect(), LockInfo.of(TestClient.NAME, List.of(), List.of()));

        List<String> ids = new CopyOnWriteArrayList<>();
        List.of(a, b).forEach(client -> client.calls().onClaim(claim -> ids.add(claim.id())));
        Stopwatch first = Stopwatch.start();
        scope.acquire(a.readLock());
        scope.acquire(b.readLock());
        scope.enqueueWaiter("The writer", b, b.writeLock());
        scope.enqueueWaiter("The reader", a, a.readLock());
        Stopwatch last = Stopwatch.start();
        Stopwatch.sleep(scope.timing.shortLease().dividedBy(2));

        Duration minAge = last.elapsed().minus(scope.timing.clockTick()).minusMillis(250);
        LockInfo lockInfo = admin.inspect();
        Duration maxAge = first.elapsed().plus(scope.timing.clockTick()).plusMillis(250);
        Expect.equal("The lock's name", lockInfo.name(), TestClient.NAME);
        Expect.equal(
                "The set of holders",
                Set.copyOf(formatClaims(lockInfo.holders())),
                Set.of(ids.getFirst() + " SHARED " + specialCharacters, ids.get(1) + " SHARED b"));
        Expect.equal(
                "The list of waiters",
                formatClaims(lockInfo.waiters()),
                List.of(ids.get(2) + " EXCLUSIVE b", ids.get(3) + " SHARED " + specialCharacters));
        Stream.concat(lockInfo.holders().stream(), lockInfo.waiters().stream())
                .forEach(claim -> Expect.that(
                        claim.age().compareTo(minAge) >= 0 && claim.age().compareTo(maxAge) <= 0,
                        "The age of " + claim + " was not between " + Stopwatch.format(minAge) + " and "
                                + Stopwatch.format(maxAge)));
    }

    @Check(
            rule = "10.1",
            description = "list shows the locks in use in its namespace, by exact prefix and up to the limit",
            cause = "The prefix is read as a pattern or without case, or idle names or other namespaces are listed.")
    static void listFiltersByPrefixAndLimit(CheckScope scope) throws Exception {
        TestClient client = scope.newClient();
        LockAdmin admin = scope.newClient().locks().admin();
        scope.acquire(scope.newClient(scope.options().withNamespace(scope.namespace + "a"))
                .lock("other-namespace"));
        scope.acquire(client.lock("a-idle")).close();
        List<String> names = List.of("Ab", "a%", "a*", "a/\u9501", "a_", "ab", "b");
        for (String name : names) {
            scope.acquire(client.lock(name));
        }
        for (String prefix : List.of("", "a", "A", "a%", "a*", "a_", "a/", "a/\u9501", "[a]", "ab ", "c")) {
            Expect.equal(
                    "The list for the prefix \"" + prefix + '"',
                    admin.list(prefix, 100).stream().map(LockInfo::name).toList(),
                    names.stream().filter(name -> name.startsWith(prefix)).toList());
        }
        Expect.equal("The length of a list limited to 3", admin.list("a", 3).size(), 3);
        Expect.equal(
                "A listed lock's holders",
                formatClaims(admin.list("b", 1).getFirst().holders()),
                formatClaims(admin.inspect("b").holders()));
    }

    @Check(
            rule = "10.1",
            description = "The limit of list counts locks, and each is shown with its whole queue",
            cause = "The limit is applied to rows or keys, of which a lock has one for each claim.")
    static void listLimitCountsLocks(CheckScope scope) throws Exception {
        TestClient client = scope.newClient();
        for (String name : List.of("a", "b")) {
            DistributedReadWriteLock lock = client.locks().readWriteLock(name);
            scope.acquire(lock.readLock());
            scope.acquire(lock.readLock());
            scope.enqueueWaiter("The writer", client, lock.writeLock());
        }
        Expect.equal(
                "The holders and waiters of the locks in a list limited to 2",
                client.locks().admin().list("", 2).stream()
                        .map(lock ->
                                List.of(lock.holders().size(), lock.waiters().size()))
                        .toList(),
                List.of(List.of(2, 1), List.of(2, 1)));
    }

    @Check(
            rule = "10.1",
            description = "inspect and forceRelease keep to their namespace",
            cause = "A query leaves out the namespace, or matches only its beginning.")
    static void adminIgnoresOtherNamespaces(CheckScope scope) throws Exception {
        TestClient localClient = scope.newClient();
        TestClient otherNamespaceClient = scope.newClient(scope.options().withNamespace(scope.namespace + "a"));
        Hold hold = scope.acquire(otherNamespaceClient.plainLock());
        Expect.equal(
                "The holders of a lock that was held only in another namespace",
                localClient.inspect().holders(),
                List.of());
        String id = otherNamespaceClient.inspect().holders().getFirst().id();
        Expect.that(
                !localClient.locks().admin().forceRelease(TestClient.NAME, id),
                "forceRelease returned true for a claim of another namespace");
        hold.close();
    }

    @Check(
            rule = "10.1",
            description = "An admin-only client sees an empty store as empty, and then the locks that others take",
            cause = "With StoreContext.adminOnly() the store fails on a missing schema, or caches its absence.")
    static void adminOnlyClientSeesLaterLocks(CheckScope scope) throws Exception {
        TestClient operator = scope.newClient(scope.options().withAdminOnly());
        LockAdmin admin = operator.locks().admin();
        Expect.equal("The list of an empty store", admin.list("", 10), List.of());
        Expect.equal("The holders in an empty store", operator.inspect().holders(), List.of());
        Expect.that(!admin.forceRelease(TestClient.NAME, "unknown"), "forceRelease returned true in an empty store");

        scope.acquire(scope.newClient().plainLock());
        Expect.equal(
                "The number of locks that an admin-only client listed",
                admin.list("", 10).size(),
                1);
        operator.forceReleaseHolder(TestClient.NAME);
    }

    @Check(
            rule = "10.2",
            description = "forceRelease removes the claim that it names, held or waiting",
            cause = "release works only on the claims of its own client.")
    static void forceReleaseRemovesNamedClaim(CheckScope scope) throws Exception {
        TestClient holder = scope.newClient(scope.timing.shortLease());
        TestClient waiters = scope.newClient(scope.timing.shortLease());
        TestClient admin = scope.newClient();
        scope.acquire(holder.plainLock());
        PendingAttempt first = scope.enqueueWaiter("The waiter that was removed", waiters, waiters.fairLock());
        PendingAttempt second = scope.enqueueWaiter("The second waiter", waiters, waiters.fairLock());
        String id = admin.inspect().waiters().getFirst().id();
        Expect.that(
                admin.locks().admin().forceRelease(TestClient.NAME, id), "forceRelease returned false for a waiter");
        Expect.waitUntil(
                scope.timing.grantTimeout(),
                "The removed waiter had not queued again",
                () -> waiters.calls().queuedCount() > 2);
        second.assertWaiting("when only a waiter had been removed");

        admin.forceReleaseHolder(TestClient.NAME);
        second.awaitGrant(scope.timing
                        .grantTimeout()
                        .plus(scope.timing.shortLease().dividedBy(3)))
                .close();
        first.awaitGrant();
    }

    @Check(
            rule = "10.2",
            description = "forceRelease of a released or unknown claim does nothing",
            cause = "release does not match the whole id, or reads it as a pattern or a path.")
    static void forceReleaseIgnoresUnknownId(CheckScope scope) throws Exception {
        TestClient holder = scope.newClient();
        TestClient operator = scope.newClient();
        LockAdmin admin = operator.locks().admin();
        Hold earlier = scope.acquire(holder.plainLock());
        String releasedId = operator.inspect().holders().getFirst().id();
        earlier.close();
        Hold hold = scope.acquire(holder.plainLock());
        String liveId = operator.inspect().holders().getFirst().id();

        for (String id : List.of(
                releasedId, liveId.substring(0, 21), liveId + "0", "*", "%", "..", "a/b", "' OR ''='", "\u9501")) {
            Expect.that(!admin.forceRelease(TestClient.NAME, id), "forceRelease returned true for the id " + id);
        }
        Expect.that(!admin.forceRelease("other", liveId), "forceRelease returned true for another lock's claim");
        Expect.busy(operator.plainLock(), "after forced releases of other claims");
        hold.close();
    }

    private static List<String> formatClaims(List<ClaimInfo> claims) {
        return claims.stream()
                .map(claim -> claim.id() + " " + claim.mode() + " " + claim.clientName())
                .toList();
    }
}
