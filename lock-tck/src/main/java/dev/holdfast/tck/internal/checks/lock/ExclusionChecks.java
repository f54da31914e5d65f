package dev.holdfast.tck.internal.checks.lock;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockInfo;
import dev.holdfast.LockOptions;
import dev.holdfast.tck.internal.checks.Check;
import dev.holdfast.tck.internal.checks.CheckScope;
import dev.holdfast.tck.internal.checks.CheckStage;
import dev.holdfast.tck.internal.client.TestClient;
import dev.holdfast.tck.internal.process.CommandRunner;
import dev.holdfast.tck.internal.process.RemoteClient;
import dev.holdfast.tck.internal.support.Action;
import dev.holdfast.tck.internal.support.Expect;
import dev.holdfast.tck.internal.support.Task;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CyclicBarrier;
import java.util.function.Function;
import java.util.stream.Stream;

/** Section 1 of the contract. */
public final class ExclusionChecks {
    private static final String NOT_ATOMIC =
            "The store reads the queue and writes it in two steps, and another client's write gets in between.";

    /**
     * Names that some store confuses with one another or with {@code a}. One inner list is held at a time, so that a
     * client has at most 8 claims.
     */
    public static final List<List<String>> CONFUSABLE_NAMES = List.of(
            List.of("A", "a ", " a", "a\t", "a\n", "a\0", "a\0b"),
            List.of("a/b", "a%2Fb", "a%2fb", "a_b", "a\\b", "a/", "/a"),
            List.of(".", "..", "../a", "./a", "/", " ", "a."),
            List.of("{a}", "{a}b", "{}", "a}", "a:", "a%", "a*"),
            List.of("'; --", "\"", "$1", "Aa", "BB", "1", "01"),
            List.of("\u00e1", "a\u0301", "\u9501", "\u9396", "\ud83d\udd12", "\ud83d\udd13", "?"),
            List.of("x".repeat(511) + "a", "x".repeat(511) + "b", "x".repeat(511), "y" + "x".repeat(511)));

    private ExclusionChecks() {}

    @Check(rule = "1.1", description = "Contending threads and clients never overlap", cause = NOT_ATOMIC)
    static void contendedHoldsNeverOverlap(CheckScope scope) throws Exception {
        TestClient a = scope.newClient();
        TestClient b = scope.newClient();
        TestClient c = scope.newClient();
        List<DistributedLock> locks =
                List.of(a.plainLock(), a.plainLock(), b.plainLock(), b.fairLock(), c.writeLock(), c.fairLock());
        Expect.equal(
                "The number of overlapping holds",
                ContendingThreads.run(scope, locks, List.of()).overlapCount(),
                0);
    }

    @Check(
            rule = "1.1",
            description = "Exactly one of several concurrent clients acquires a new name",
            cause = NOT_ATOMIC)
    static void newNameHasOneWinner(CheckScope scope) throws Exception {
        List<TestClient> clients = List.of(scope.newClient(), scope.newClient(), scope.newClient());
        for (int round = 0; round < 12; round++) {
            String name = "new" + round;
            CyclicBarrier barrier = new CyclicBarrier(clients.size());
            List<Hold> winners = new CopyOnWriteArrayList<>();
            Task.awaitAll(
                    "An attempt with no wait",
                    clients.stream()
                            .map(client -> scope.startTask(() -> {
                                barrier.await();
                                client.lock(name)
                                        .tryAcquire()
                                        .map(scope::closeAtEnd)
                                        .ifPresent(winners::add);
                            }))
                            .toList());
            Expect.equal("The number of clients that got the lock", winners.size(), 1);
            winners.getFirst().close();
        }
    }

    @Check(
            rule = "1.1",
            description = "Two processes exclude each other, and lose no update",
            cause =
                    "The store guards its queue only within one JVM, or each process derives another key from the name.",
            stage = CheckStage.SUSPENDED_CHILD)
    static void processesExcludeEachOther(CheckScope scope) throws Exception {
        RemoteClient child = scope.newRemoteClient(scope.timing.longLease());
        TestClient localClient = scope.newClient();
        child.acquire();
        Expect.busy(localClient.plainLock(), "while another process held it");
        Expect.that(child.release(), "The other process lost its hold");

        Path counter = Files.createTempFile("holdfast-tck", ".count");
        try {
            scope.runInParallel(
                    "Counting under the lock",
                    () -> child.incrementCounter(counter),
                    () -> CommandRunner.incrementCounter(
                            localClient.plainLock(), counter, RemoteClient.INCREMENT_COUNT));
            Expect.equal(
                    "The shared count", Files.readString(counter), Integer.toString(2 * RemoteClient.INCREMENT_COUNT));
        } finally {
            Files.delete(counter);
        }
    }

    @Check(
            rule = "1.2",
            description = "The plain, fair and write locks exclude one another and the read lock",
            cause = "Shared and exclusive claims are kept apart, or a client's own claims do not count against it.")
    static void lockKindsExcludeEachOther(CheckScope scope) throws Exception {
        TestClient a = scope.newClient();
        TestClient b = scope.newClient();
        Map<String, Function<TestClient, DistributedLock>> kinds = new TreeMap<>(Map.of(
                "plain",
                TestClient::plainLock,
                "fair",
                TestClient::fairLock,
                "write",
                TestClient::writeLock,
                "read",
                TestClient::readLock));
        for (var held : kinds.entrySet()) {
            try (Hold _ = scope.acquire(held.getValue().apply(a))) {
                kinds.forEach((kind, lock) -> {
                    if (!kind.equals("read") || !held.getKey().equals("read")) {
                        String context = " as a " + kind + " lock, while held as a " + held.getKey() + " lock";
                        Expect.busy(lock.apply(b), "to another client" + context);
                        Expect.busy(lock.apply(a), "to the same client" + context);
                    }
                });
            }
        }
    }

    @Check(
            rule = "1.3",
            description = "Confusable names are different locks",
            cause = "The store folds case, trims, normalises or truncates names, or reads them as paths or patterns."
                    + " Store their UTF-8 bytes, or an encoding of them.")
    static void confusableNamesAreIndependent(CheckScope scope) throws Exception {
        TestClient holder = scope.newClient();
        TestClient otherClient = scope.newClient();
        scope.acquire(holder.lock("a"));
        for (List<String> row : CONFUSABLE_NAMES) {
            List<Hold> holds = row.stream()
                    .map(name -> scope.acquireNow(holder.lock(name), "while only other names were held"))
                    .toList();
            for (Hold hold : holds) {
                Expect.busy(otherClient.lock(hold.name()), "twice");
                hold.close();
            }
        }
        Expect.busy(otherClient.lock("a"), "twice, after other names were released");
    }

    @Check(
            rule = "1.3",
            description = "Namespaces are independent, wherever the name begins",
            cause =
                    "The store ignores the namespace, or joins it to the name with a separator that either may contain.")
    static void namespacesAreIndependent(CheckScope scope) throws Exception {
        String context = "while it was held only in another namespace";
        TestClient base = scope.newClient();
        Stream.of("c", "bc", "b:c", "b/c", ":bc", "/bc").forEach(name -> scope.acquireNow(base.lock(name), context));
        for (String suffix : List.of("b", "B", ":b", "/b")) {
            scope.acquireNow(
                    scope.newClient(scope.options().withNamespace(scope.namespace + suffix))
                            .lock("c"),
                    context);
        }
        TestClient defaultNamespaceClient = scope.newClient(scope.options().withNamespace(""));
        Stream.of("c", ":c", "/c")
                .forEach(name -> scope.acquireNow(defaultNamespaceClient.lock(scope.namespace + name), context));
    }

    @Check(
            rule = "1.4",
            description = "A name of 512 bytes works, with the longest namespace and client name",
            cause = "A column, key or file name is too short for a name once it is encoded.")
    static void maxLengthNamesWork(CheckScope scope) throws Exception {
        String clientName = "\u00e9".repeat(64);
        String namespace = scope.namespace + "%".repeat(128 - scope.namespace.length());
        LockOptions options = scope.options().withNamespace(namespace).withClientName(clientName);
        TestClient holder = scope.newClient(options);
        TestClient otherClient = scope.newClient(options);
        for (String name : List.of("x", "x".repeat(512), "/".repeat(512), "\ud83d\udd12".repeat(128))) {
            try (Hold _ = scope.acquire(holder.lock(name))) {
                List<LockInfo> listed = otherClient.locks().admin().list(name, 10);
                Expect.equal(
                        "The list of names", listed.stream().map(LockInfo::name).toList(), List.of(name));
                Expect.equal(
                        "The client's name",
                        listed.getFirst().holders().getFirst().clientName(),
                        clientName);
                Expect.busy(otherClient.lock(name), "twice");
            }
        }
    }

    @Check(rule = "1.4", description = "An empty, overlong or ill-formed name is refused at once")
    static void invalidNamesAreRejected(CheckScope scope) {
        TestClient client = scope.newClient();
        LockClient locks = client.locks();
        for (String name : List.of("", "x".repeat(513), "\u9501".repeat(171), "a\ud83d", "\udd12a")) {
            Stream.<Action>of(
                            () -> locks.lock(name),
                            () -> locks.fairLock(name),
                            () -> locks.readWriteLock(name),
                            () -> locks.acquireAll(List.of("!", name), Duration.ZERO),
                            () -> locks.admin().inspect(name))
                    .forEach(use -> Expect.thrown(
                            IllegalArgumentException.class, "A bad name of " + name.length() + " characters", use));
        }
        Expect.equal("The number of claims sent", client.calls().claimCount(), 0);
    }
}
