package dev.holdfast.tck.internal.checks.lock;

import dev.holdfast.DistributedReadWriteLock;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.tck.internal.checks.Check;
import dev.holdfast.tck.internal.checks.CheckScope;
import dev.holdfast.tck.internal.checks.CheckStage;
import dev.holdfast.tck.internal.client.LossRecorder;
import dev.holdfast.tck.internal.client.PendingAttempt;
import dev.holdfast.tck.internal.client.TestClient;
import dev.holdfast.tck.internal.fault.FaultSite;
import dev.holdfast.tck.internal.process.RemoteClient;
import dev.holdfast.tck.internal.support.Expect;
import dev.holdfast.tck.internal.support.SkipException;
import dev.holdfast.tck.internal.support.Stopwatch;
import dev.holdfast.tck.internal.support.Task;
import dev.holdfast.tck.internal.support.VirtualThreadDump;
import java.lang.ref.WeakReference;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Rules 10.3 and 10.4: threads, connections, heap and store data that a client must not leak. */
public final class ResourceLeakChecks {
    private ResourceLeakChecks() {}

    @Check(
            rule = "10.3",
            description = "close fails waiters, waits the store timeout for holders, then ends their holds",
            stage = CheckStage.SLOW)
    static void closeFailsWaitersAndEndsHolds(CheckScope scope) throws Exception {
        TestClient client = scope.newFaultyClient(scope.timing.longLease());
        TestClient otherClient = scope.newClient();
        Hold blocker = scope.acquire(otherClient.plainLock());
        Hold closedInTime = scope.acquire(client.lock("closed-in-time"));
        Hold neverClosed = scope.acquire(client.lock("never-closed"));
        LossRecorder loss = LossRecorder.attachTo(neverClosed);
        PendingAttempt async = scope.enqueueWaiter("The waiter", client, client.fairLock());
        Task blocked = scope.startBlockedTask(client, client.plainLock()::lock);

        Stopwatch closeStart = Stopwatch.start();
        Task closing = scope.startTask(client.locks()::close);
        Expect.thrown(IllegalStateException.class, "A waiting future of a closing client", async::awaitResult);
        Expect.thrown(IllegalStateException.class, "lock() on a closing client", () -> blocked.await("lock()"));
        closedInTime.close();
        closing.await("close()");
        Expect.atLeast(
                "The last holder's loss",
                closeStart.durationUntil(loss.awaitLoss(scope.timing.tolerance())),
                scope.timing.shortStoreTimeout());
        Expect.that(!neverClosed.isValid(), "A hold was valid after its client had closed");
        Expect.thrown(
                IllegalStateException.class,
                "An attempt on a closed client",
                () -> client.plainLock().tryLock());
        blocker.close();
        for (String name : List.of("closed-in-time", "never-closed", TestClient.NAME)) {
            scope.acquire(otherClient.lock(name));
        }
    }

    @Check(
            rule = "10.3",
            description = "close leaves no platform thread",
            cause = "The store's close does not stop an executor, a listener or the driver that it started.")
    static void closeLeavesNoPlatformThread(CheckScope scope) throws Exception {
        TestClient otherClient = scope.newClient();
        // Each client runs in its own thread group, which the threads that it starts inherit. A leaked thread appears
        // in both groups. A thread that a driver shares across the JVM starts once, so it appears in at most one.
        List<ThreadGroup> groups = List.of(new ThreadGroup("tck-first"), new ThreadGroup("tck-second"));
        List<String> ids = new CopyOnWriteArrayList<>();
        for (ThreadGroup group : groups) {
            new Task(task -> new Thread(group, task), scope.timing.defaultTimeout(), () -> {
                        TestClient client = scope.newClient();
                        ids.add(client.store().context().clientId());
                        useAndClose(scope, client, otherClient);
                    })
                    .await("Using and closing a client");
        }
        expectNoLeak(scope, () -> {
            Set<String> leakedNames = getThreadKinds(groups.getFirst());
            leakedNames.retainAll(getThreadKinds(groups.get(1)));
            listThreads(getRootGroup(groups.getFirst()))
                    .map(Thread::getName)
                    .filter(name -> ids.stream().anyMatch(name::contains))
                    .forEach(leakedNames::add);
            return leakedNames;
        });
    }

    /** A virtual thread has no thread group that identifies its creator, so this check runs alone. */
    @Check(
            rule = "10.3",
            description = "close leaves no virtual thread",
            cause = "The store's close does not stop a virtual thread that it started.",
            stage = CheckStage.ISOLATED)
    static void closeLeavesNoVirtualThread(CheckScope scope) throws Exception {
        TestClient otherClient = scope.newClient();
        Set<Long> idsBeforeFirst = VirtualThreadDump.describeThreads().keySet();
        useAndClose(scope, scope.newClient(), otherClient);
        Set<Long> idsBeforeSecond = VirtualThreadDump.describeThreads().keySet();
        useAndClose(scope, scope.newClient(), otherClient);

        // As with platform threads, a leak is a kind of thread that both clients started.
        expectNoLeak(scope, () -> {
            Set<String> ofFirst = new TreeSet<>();
            Set<String> ofSecond = new TreeSet<>();
            VirtualThreadDump.describeThreads().forEach((id, description) -> {
                if (!idsBeforeFirst.contains(id)) {
                    String kind = description.replaceAll("\\b[0-9a-z]{20}\\b|\\d+", "N");
                    (idsBeforeSecond.contains(id) ? ofFirst : ofSecond).add(kind);
                }
            });
            ofFirst.retainAll(ofSecond);
            return ofFirst;
        });
    }

    private static void expectNoLeak(CheckScope scope, Callable<Set<String>> findLeakedThreads) throws Exception {
        try {
            Expect.waitUntil(
                    scope.timing.grantTimeout(),
                    "Threads were still alive",
                    () -> findLeakedThreads.call().isEmpty());
        } catch (AssertionError e) {
            throw new AssertionError(e.getMessage() + ": " + findLeakedThreads.call(), e);
        }
    }

    @Check(
            rule = "10.3",
            description = "close leaves no connection",
            cause = "The store's close misses a pool, or the connection on which it listens.")
    static void closeLeavesNoConnection(CheckScope scope) throws Exception {
        TestClient client = scope.newFaultyClient(scope.timing.longLease(), FaultSite.TCP);
        Expect.that(
                client.requireRelay().connections() > 0, "The client did not connect through the relay: see urlVia");
        useAndClose(scope, client, scope.newClient());
        Expect.waitUntil(
                scope.timing.grantTimeout(),
                "A connection was open",
                () -> client.requireRelay().connections() == 0);
    }

    @Check(
            rule = "10.3",
            description = "close leaves the application's own client, pool or data source open",
            cause = "The store closes what it did not open.")
    static void closeLeavesSuppliedClientOpen(CheckScope scope) throws Exception {
        for (int use = 0; use < 2; use++) {
            try (LockClient locks = scope.fixture.connectWithSuppliedClient(scope.options())) {
                scope.acquire(locks.lock(TestClient.NAME)).close();
            }
        }
    }

    @Check(
            rule = "10.4",
            description = "Names that are no longer used can be garbage-collected",
            cause = "The store keeps a map by name or claim id, and does not remove from it on release or on busy.",
            stage = CheckStage.ISOLATED)
    static void idleNamesAreGarbageCollected(CheckScope scope) throws Exception {
        TestClient holder = scope.newClient();
        TestClient otherClient = scope.newClient();
        List<WeakReference<String>> references = new CopyOnWriteArrayList<>();
        for (TestClient client : List.of(holder, otherClient)) {
            client.calls()
                    .onClaim(claim -> Stream.of(claim.name(), claim.id())
                            .forEach(text -> references.add(new WeakReference<>(text))));
        }
        int nameCount = 30;
        for (int i = 0; i < nameCount; i++) {
            try (Hold _ = holder.lock("name" + i).acquire(scope.timing.defaultTimeout())) {
                Expect.busy(otherClient.lock("name" + i), "twice");
            }
        }
        WeakReference<Object> gcProbe = new WeakReference<>(new Object());
        Expect.waitUntil(
                scope.timing.grantTimeout(), "Half or more of the used names or ids were still referred to", () -> {
                    System.gc();
                    if (gcProbe.get() != null) {
                        throw new SkipException("this JVM ignores System.gc()");
                    }
                    return references.stream()
                                    .filter(text -> text.get() != null)
                                    .count()
                            < nameCount / 2;
                });
    }

    @Check(
            rule = "10.4",
            description = "Names that are no longer used leave nothing in the store",
            cause = "An empty queue or a counter stays for each name.",
            stage = CheckStage.SLOW)
    static void idleNamesLeaveNoStoreData(CheckScope scope) throws Exception {
        TestClient holder = scope.newClient();
        TestClient otherClient = scope.newClient();
        for (int i = 0; i < 6; i++) {
            DistributedReadWriteLock lock = holder.locks().readWriteLock("name" + i);
            try (Hold hold = scope.acquire(i % 2 == 0 ? lock.writeLock() : lock.readLock())) {
                Expect.that(
                        i > 0 || scope.fixture.countAfterCleanUp(scope.namespace) > 0,
                        "The fixture's countAfterCleanUp was zero while a lock was held");
                scope.enqueueWaiter("The waiter", otherClient, otherClient.lock(hold.name()))
                        .cancelOrRelease();
            }
        }
        otherClient.locks().admin().inspect("unused");
        awaitCleanup(scope);
    }

    @Check(
            rule = "10.4",
            description = "A killed client's claims leave nothing in the store, though their name is never used again",
            cause = "Expired claims are dropped only by a call about their name. Give them a time to live, or sweep.",
            stage = CheckStage.KILLED_CHILD)
    static void expiredClaimsLeaveNoStoreData(CheckScope scope) throws Exception {
        RemoteClient killable = scope.newKillableClient(scope.timing.shortLease());
        // In many stores the clients do the sweeping, so one stays alive.
        scope.newClient();
        killable.acquire();
        killable.enqueueWaiter();
        killable.injectFault().sleepUntil(scope.timing.shortLease().plus(scope.timing.clockTick()));
        awaitCleanup(scope);
    }

    static void awaitCleanup(CheckScope scope) throws Exception {
        Expect.waitUntil(
                scope.timing.defaultTimeout().dividedBy(2),
                "The store still kept something for idle names",
                () -> scope.fixture.countAfterCleanUp(scope.namespace) == 0);
    }

    /** Waits for a lock and gets it, since a store may start its listener only then. */
    private static void useAndClose(CheckScope scope, TestClient client, TestClient otherClient) throws Exception {
        Hold hold = scope.acquire(otherClient.plainLock());
        PendingAttempt waiter = scope.enqueueWaiter("The waiter", client, client.plainLock());
        hold.close();
        waiter.awaitGrant().close();
        client.locks().close();
    }

    private static Set<String> getThreadKinds(ThreadGroup group) {
        return listThreads(group)
                .filter(thread -> !(thread instanceof ForkJoinWorkerThread))
                .map(Thread::getName)
                // An engine thread may be otherClient's. The caller matches those by client id.
                .filter(name -> !name.startsWith("holdfast-"))
                .map(name -> name.replaceAll("\\d+", "N"))
                .collect(Collectors.toCollection(TreeSet::new));
    }

    private static Stream<Thread> listThreads(ThreadGroup group) {
        Thread[] threads = new Thread[2 * group.activeCount() + 64];
        return Arrays.stream(threads, 0, group.enumerate(threads));
    }

    private static ThreadGroup getRootGroup(ThreadGroup group) {
        return group.getParent() == null ? group : getRootGroup(group.getParent());
    }
}
