package dev.holdfast.tck.internal.checks.coordination;

import dev.holdfast.Hold;
import dev.holdfast.spi.Marks;
import dev.holdfast.spi.StoreException;
import dev.holdfast.tck.internal.checks.Check;
import dev.holdfast.tck.internal.checks.CheckScope;
import dev.holdfast.tck.internal.checks.CheckStage;
import dev.holdfast.tck.internal.checks.lock.ExclusionChecks;
import dev.holdfast.tck.internal.client.TestClient;
import dev.holdfast.tck.internal.fault.FaultSite;
import dev.holdfast.tck.internal.support.Expect;
import dev.holdfast.tck.internal.support.SkipException;
import dev.holdfast.tck.internal.support.Stopwatch;
import dev.holdfast.tck.internal.support.Task;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;

/** Rules 15.1 and 15.2: the value of a mark, and its independence of other marks and of locks. */
public final class MarkChecks {
    static final Duration LONG_RETENTION = Duration.ofMinutes(10);

    /** A job's mark, which is the kind that a move keeps in both of its stores. */
    private static final String KEY = "job:" + TestClient.NAME;

    private record RaiseRequest(Marks marks, long value) {}

    private record RaiseResult(long requested, long before) {}

    private MarkChecks() {}

    @Check(
            rule = "15.1",
            description = "A raise keeps the greater value, and returns the previous one",
            cause = "raise overwrites, compares as text, or returns the new value.")
    static void raiseKeepsMaximum(CheckScope scope) {
        Marks marks = scope.newClient().marks();
        Expect.equal("A mark that was never raised", marks.read(KEY).value(), 0L);
        long highest = 0;
        for (long value : new long[] {9, 3, 9, 10, 1, 200}) {
            Expect.equal(
                    "The response to a raise to " + value,
                    marks.raise(KEY, value, LONG_RETENTION).value(),
                    highest);
            highest = Math.max(highest, value);
            Expect.equal("The mark after a raise to " + value, marks.read(KEY).value(), highest);
        }
    }

    @Check(
            rule = "15.1",
            description = "All 63 bits of a mark count",
            cause = "The value is stored, compared or returned as a double (a Lua or JSON number), or in 32 bits.")
    static void markKeeps63Bits(CheckScope scope) {
        Marks marks = scope.newClient().marks();
        long last = 0;
        for (long edge : new long[] {1L << 31, 1L << 32, 1L << 53, 1_000_000_000_000_000_000L, Long.MAX_VALUE - 1}) {
            for (long value : new long[] {edge - 1, edge, edge + 1}) {
                Expect.equal(
                        "The response to a raise to " + value,
                        marks.raise(KEY, value, LONG_RETENTION).value(),
                        last);
                last = value;
            }
            marks.raise(KEY, edge, LONG_RETENTION);
            Expect.equal("A large mark", marks.read(KEY).value(), last);
        }
    }

    @Check(
            rule = "15.1",
            description = "Concurrent raises are serialized, on a new mark and on an existing one",
            cause = "raise reads and writes in two steps, or two first raises of a key both create it.")
    static void concurrentRaisesAreAtomic(CheckScope scope) throws Exception {
        List<Marks> clients = List.of(
                scope.newClient().marks(),
                scope.newClient().marks(),
                scope.newClient().marks());
        for (int round = 0; round < 12; round++) {
            String key = "key" + round / 2;
            long start = 3L * (round % 2);
            // Each value is asked for twice, by different clients.
            List<RaiseRequest> raises = IntStream.range(0, 6)
                    .mapToObj(i -> new RaiseRequest(clients.get(i % 3), start + 1 + i / 2))
                    .toList();
            List<RaiseResult> responses = scope.callSimultaneously(
                    raises,
                    each -> new RaiseResult(
                            each.value,
                            each.marks.raise(key, each.value, LONG_RETENTION).value()));
            List<RaiseResult> rises = responses.stream()
                    .filter(each -> each.before < each.requested)
                    .sorted(Comparator.comparingLong(RaiseResult::requested))
                    .toList();
            String failureMessage = "Raises at the same time, of a mark of " + start + ", fit no order: " + responses;
            long value = start;
            for (RaiseResult rise : rises) {
                Expect.that(rise.before == value, failureMessage);
                value = rise.requested;
            }
            Expect.that(value == start + 3, failureMessage);
            Expect.equal(
                    "The mark after raises at the same time",
                    clients.getFirst().read(key).value(),
                    value);
        }
    }

    @Check(
            rule = "15.1",
            description = "Of raises of a job's mark to one value, no two find it lower",
            cause = "raise reads and writes in two steps.")
    static void equalRaisesHaveOneWinner(CheckScope scope) throws Exception {
        List<Marks> clients =
                List.of(scope.newClient().marks(), scope.newClient().marks());
        for (int round = 1; round <= 8; round++) {
            long value = round;
            List<Long> responses = scope.callSimultaneously(
                    clients, marks -> marks.raise(KEY, value, LONG_RETENTION).value());
            Expect.that(
                    responses.contains(value), "Two raises to " + value + " both found the mark lower: " + responses);
        }
    }

    @Check(
            rule = "15.1",
            description = "Concurrent reads do not change the result of a raise",
            cause = "read writes: it repairs or copies a mark whose raise is still under way.")
    static void readDoesNotAffectRaise(CheckScope scope) throws Exception {
        Marks writer = scope.newClient().marks();
        Marks reader = scope.newClient().marks();
        AtomicBoolean raising = new AtomicBoolean(true);
        scope.addCleanup(() -> raising.set(false));
        Task reads = scope.startTask(() -> {
            for (int i = 0; i < 1_000 && raising.get(); i++) {
                reader.read(KEY);
            }
        });
        for (int value = 1; value <= 20; value++) {
            Expect.equal(
                    "The response to the only raise to " + value,
                    writer.raise(KEY, value, LONG_RETENTION).value(),
                    value - 1L);
        }
        raising.set(false);
        reads.await("The reads");
    }

    @Check(
            rule = "15.1",
            description = "A read and a raise see the raise that another client has just finished",
            cause = "The response comes from a cache, an old snapshot, or a replica or follower that lags.")
    static void readSeesCompletedRaise(CheckScope scope) {
        List<Marks> clients =
                List.of(scope.newClient().marks(), scope.newClient().marks());
        for (int value = 1; value <= 20; value++) {
            Marks writer = clients.get(value / 2 % 2);
            Marks reader = clients.get(1 - value / 2 % 2);
            Expect.equal(
                    "The response to a raise",
                    writer.raise(KEY, value, LONG_RETENTION).value(),
                    value - 1L);
            Expect.equal(
                    "The mark that another client read next", reader.read(KEY).value(), (long) value);
        }
    }

    @Check(
            rule = "15.1",
            description = "A read or a raise that gets no reply throws within the timeout",
            cause = "A failure is treated as a missing mark, or mark calls have no timeout.",
            stage = CheckStage.SLOW)
    static void markCallTimesOutWithoutReply(CheckScope scope) throws Exception {
        TestClient client = scope.newFaultyClient(scope.timing.longLease(), FaultSite.TCP);
        Marks marks = client.marks();
        if (!client.store().keepsTimeout()) {
            throw new SkipException("the store leaves its timeout to the engine");
        }
        marks.raise(KEY, 1, LONG_RETENTION);
        client.hangCalls();
        Stopwatch cut = Stopwatch.start();
        scope.runInParallel(
                "A call of a store that was partitioned",
                () -> Expect.thrown(StoreException.class, "A read with no reply", () -> marks.read(KEY)),
                () -> Expect.thrown(
                        StoreException.class, "A raise with no reply", () -> marks.raise(KEY, 2, LONG_RETENTION)));
        Expect.atMost(
                "A call with no reply",
                cut.elapsed(),
                scope.timing.shortStoreTimeout().plus(scope.timing.tolerance()));
    }

    @Check(
            rule = "15.2",
            description = "Confusable keys are different marks",
            cause = "The store folds, trims, cuts or interprets keys. A key has up to 520 bytes, more than a name.")
    static void confusableKeysAreIndependent(CheckScope scope) {
        Marks marks = scope.newClient().marks();
        List<String> keys = new ArrayList<>(List.of("a", "x".repeat(519) + "a", "x".repeat(519) + "b"));
        keys.add("\u9501".repeat(173) + "a");
        ExclusionChecks.CONFUSABLE_NAMES.forEach(keys::addAll);
        for (int i = 0; i < keys.size(); i++) {
            String key = keys.get(i);
            Expect.equal(
                    "The new mark \"" + key + '"',
                    marks.raise(key, i + 1, LONG_RETENTION).value(),
                    0L);
        }
        for (int i = 0; i < keys.size(); i++) {
            Expect.equal(
                    "The mark \"" + keys.get(i) + '"', marks.read(keys.get(i)).value(), i + 1L);
        }
    }

    @Check(
            rule = "15.2",
            description = "Namespaces have their own marks",
            cause = "A mark's key lacks the namespace, folds its case, or has nothing between the two.")
    static void markNamespacesAreIndependent(CheckScope scope) {
        for (String suffix : List.of("a", "ab", "A")) {
            Marks marks = scope.newClient(scope.options().withNamespace(scope.namespace + suffix))
                    .marks();
            for (String key : List.of("bc", "c")) {
                Expect.equal(
                        "The new mark \"" + key + "\" of another namespace",
                        marks.raise(key, 1, LONG_RETENTION).value(),
                        0L);
            }
        }
    }

    @Check(
            rule = "15.2",
            description = "A mark and a lock of one name do not affect each other",
            cause = "Marks are stored among the locks, or are deleted with a name's last claim.")
    static void marksAndLocksAreIndependent(CheckScope scope) {
        TestClient client = scope.newClient();
        client.marks().raise(TestClient.NAME, 7, LONG_RETENTION);
        Expect.equal(
                "The list of locks, with only a mark raised,",
                client.locks().admin().list("", 10),
                List.of());
        try (Hold _ = scope.acquireNow(client.plainLock(), "because a mark had its name")) {
            Expect.equal(
                    "The mark of a held lock's name",
                    client.marks().raise(TestClient.NAME, 8, LONG_RETENTION).value(),
                    7L);
            Expect.busy(scope.newClient().plainLock(), "after a mark of its name was raised");
        }
        Expect.equal(
                "The mark after the release of a lock of its name",
                client.marks().read(TestClient.NAME).value(),
                8L);
    }
}
