package dev.holdfast.tck.internal.checks.coordination;

import dev.holdfast.spi.Mark;
import dev.holdfast.spi.Marks;
import dev.holdfast.spi.StoreException;
import dev.holdfast.tck.internal.checks.Check;
import dev.holdfast.tck.internal.checks.CheckScope;
import dev.holdfast.tck.internal.checks.CheckStage;
import dev.holdfast.tck.internal.client.TestClient;
import dev.holdfast.tck.internal.process.RemoteClient;
import dev.holdfast.tck.internal.process.SkewedClock;
import dev.holdfast.tck.internal.support.Expect;
import dev.holdfast.tck.internal.support.Stopwatch;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** Rule 15.3: the expiry of a mark, and the clock that determines it. */
public final class MarkExpiryChecks {
    private static final String KEY = TestClient.NAME;
    private static final Duration LONG_RETENTION = MarkChecks.LONG_RETENTION;
    /** The allowed drift of the store's wall clock from this JVM's monotonic clock during a check. */
    private static final Duration MAX_CLOCK_DRIFT = Duration.ofMillis(50);

    private MarkExpiryChecks() {}

    @Check(
            rule = "15.3",
            description = "A mark lasts for its time, and is then zero to a read and to a raise",
            cause = "The time to keep is ignored or rounded down, or an expired mark counts until it is swept.",
            stage = CheckStage.SLOW)
    static void markExpiresAfterRetention(CheckScope scope) throws Exception {
        Marks marks = scope.newClient().marks();
        Duration keep = scope.timing.scaleMillis(1_900);
        marks.raise("brief", 9, Duration.ofMillis(1));
        marks.raise("unread", 9, keep);
        awaitExpiry(scope, marks, keep);
        Expect.equal(
                "A mark that was kept for a millisecond", marks.read("brief").value(), 0L);
        Expect.equal(
                "The response to a raise of an expired mark",
                marks.raise("unread", 3, LONG_RETENTION).value(),
                0L);
        Expect.equal(
                "An expired mark that was raised to 3", marks.read("unread").value(), 3L);
    }

    @Check(
            rule = "15.3",
            description = "The longest time that any raise asked for counts, whichever value was greater",
            cause = "Each raise sets the expiry, or only one that changes the value does. Keep the later expiry.",
            stage = CheckStage.SLOW)
    static void raiseKeepsLatestExpiry(CheckScope scope) throws Exception {
        Marks marks = scope.newClient().marks();
        Duration shortRetention = scope.timing.scaleMillis(3_000);
        Map<String, Long> expected = new HashMap<>();
        for (long second : new long[] {4, 5, 6}) {
            String shortened = "kept long at 5, then briefly at " + second;
            marks.raise(shortened, 5, second == 6 ? Marks.FOREVER : LONG_RETENTION);
            marks.raise(shortened, second, shortRetention);
            expected.put(shortened, Math.max(5, second));

            String extended = "kept briefly at 5, then long at " + second;
            marks.raise(extended, 5, shortRetention);
            long before = marks.raise(extended, second, LONG_RETENTION).value();
            expected.put(extended, Math.max(before, second));
        }
        awaitExpiry(scope, marks, shortRetention);
        expected.forEach((key, value) ->
                Expect.equal("The mark that was " + key + ",", marks.read(key).value(), value));
    }

    /** Raises a new mark and waits for its expiry. Every earlier mark with the same retention has then expired too. */
    private static void awaitExpiry(CheckScope scope, Marks marks, Duration keep) throws Exception {
        Stopwatch requested = Stopwatch.start();
        marks.raise(KEY, 9, keep);
        Expect.waitUntil(
                scope.timing.expiryTimeout(keep),
                "A mark had not expired",
                () -> marks.read(KEY).value() == 0);
        Expect.atLeast("The expiry of a mark", requested.elapsed(), keep.minus(MAX_CLOCK_DRIFT));
    }

    @Check(
            rule = "15.3",
            description = "A mark outlives the client that raised it",
            cause = "Marks are tied to a session or a connection, or removed by close.")
    static void markOutlivesClient(CheckScope scope) {
        TestClient first = scope.newClient();
        first.marks().raise(KEY, 7, LONG_RETENTION);
        first.locks().close();
        Expect.equal(
                "The mark of a client that has closed",
                scope.newClient().marks().read(KEY).value(),
                7L);
    }

    @Check(
            rule = "15.3",
            description = "A mark outlives a restart that keeps the data",
            cause = "A raise is acknowledged before it is durable, or the calls of marks do not reconnect.",
            stage = CheckStage.RESTART)
    static void markOutlivesRestart(CheckScope scope) throws Exception {
        Marks marks = scope.newClient().marks();
        marks.raise(KEY, 7, LONG_RETENTION);
        scope.restartServerAfter(() -> marks.raise(KEY, 8, LONG_RETENTION));
        Expect.waitUntil(scope.timing.defaultTimeout(), "No read had succeeded since the restart", () -> {
            try {
                Expect.equal("The mark after a restart", marks.read(KEY).value(), 8L);
                return true;
            } catch (StoreException e) {
                Expect.that(e.isTransient(), "A read after a restart failed permanently: " + e);
                return false;
            }
        });
        Expect.equal(
                "The response to a raise after a restart",
                marks.raise(KEY, 9, LONG_RETENTION).value(),
                8L);
    }

    @Check(
            rule = "15.3",
            description = "Each response has the time of its own call",
            cause = "The time is in whole seconds, in the server's time zone, or that of the mark's last change.")
    static void responseHasCurrentStoreTime(CheckScope scope) throws Exception {
        Marks marks = scope.newClient().marks();
        Stopwatch requested = Stopwatch.start();
        Instant first = marks.raise(KEY, 5, LONG_RETENTION).storeTime();
        Stopwatch responded = Stopwatch.start();
        Expect.that(
                Duration.between(first, Instant.now()).abs().toMinutes() < 5,
                "The store's time was " + first + " at " + Instant.now());
        List<Supplier<Mark>> calls = List.of(
                () -> marks.read(KEY),
                () -> marks.read("never raised"),
                () -> marks.raise(KEY, 4, Duration.ofMillis(1)),
                () -> marks.raise(KEY, 6, LONG_RETENTION));
        for (Supplier<Mark> call : calls) {
            Thread.sleep(200);
            Duration minElapsed = responded.elapsed();
            Duration moved = Duration.between(first, call.get().storeTime());
            Duration maxElapsed = requested.elapsed();
            Expect.that(
                    moved.compareTo(minElapsed.minus(MAX_CLOCK_DRIFT)) >= 0
                            && moved.compareTo(maxElapsed.plus(MAX_CLOCK_DRIFT)) <= 0,
                    "The store's time moved by %s in %s to %s"
                            .formatted(
                                    Stopwatch.format(moved),
                                    Stopwatch.format(minElapsed),
                                    Stopwatch.format(maxElapsed)));
        }
    }

    @Check(
            rule = "15.3",
            description = "A client with a skewed clock gets the store's time, and the same expiries",
            cause = "The time in a response, or an expiry, comes from the client's clock. Read the store's clock.",
            stage = CheckStage.KILLED_SKEWED_CHILD)
    static void marksIgnoreClientClock(CheckScope scope) throws Exception {
        TestClient localClient = scope.newClient();
        Marks marks = localClient.marks();
        RemoteClient skewedClient = scope.newRemoteClient(scope.timing.longLease());
        Duration clockOffset = Duration.ofMillis(skewedClient.getWallClockMillis() - System.currentTimeMillis());
        Expect.that(
                clockOffset.compareTo(SkewedClock.OFFSET.dividedBy(2)) > 0, "The kit failed to skew the child's clock");

        Instant before = marks.raise("live", 7, LONG_RETENTION).storeTime().minus(MAX_CLOCK_DRIFT);
        Duration keep = Duration.ofMillis(100);
        Mark read = skewedClient.readMark("live");
        Mark raised = skewedClient.raiseMark(keep);
        Instant after = localClient.readStoreTime().plus(MAX_CLOCK_DRIFT);
        for (Instant storeTime : List.of(read.storeTime(), raised.storeTime())) {
            Expect.that(
                    storeTime.isAfter(before) && storeTime.isBefore(after),
                    "To a client whose clock is fast, the store's time was " + storeTime + ", not about " + after);
        }
        Expect.equal("To a client whose clock is fast, a live mark", read.value(), 7L);
        Expect.waitUntil(
                scope.timing.expiryTimeout(keep),
                "The mark of a client whose clock is fast had not expired",
                () -> marks.read(KEY).value() == 0);
    }
}
