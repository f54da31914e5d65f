package dev.holdfast.torture.check;

import dev.holdfast.torture.check.CheckResult.Kind;
import dev.holdfast.torture.check.CheckResult.Violation;
import dev.holdfast.torture.history.Event;
import dev.holdfast.torture.history.Event.FaultStarted;
import dev.holdfast.torture.history.Event.Granted;
import dev.holdfast.torture.history.Event.Started;
import dev.holdfast.torture.history.LineFormat;
import dev.holdfast.torture.model.Fault;
import dev.holdfast.torture.model.FaultEffect;
import dev.holdfast.torture.model.Workload;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Builds a history with clients a and b, a lease of 100 ns and one counter lock. */
final class SyntheticHistory {
    static final long LEASE = 100;
    static final String LOCK = "orders";

    final List<Event> events = new ArrayList<>();

    SyntheticHistory(boolean promisesSurvival) {
        events.add(new Started("synthetic", 1, LEASE, promisesSurvival, List.of("a", "b"), List.of(LOCK)));
        for (String client : List.of("a", "b")) {
            Stream.of("claims", "threads", "connections")
                    .forEach(kind -> events.add(new Event.Leaked(client, kind, List.of())));
        }
    }

    Granted addHold(String client, boolean exclusive, long startNanos, long endNanos, long token) {
        return addHold(LOCK, client, exclusive, startNanos, endNanos, token);
    }

    Granted addHold(String lock, String client, boolean exclusive, long startNanos, long endNanos, long token) {
        Granted grant = new Granted(startNanos, startNanos, client, "hold-" + events.size(), lock, exclusive, token);
        events.add(grant);
        events.add(new Event.Valid(endNanos, grant.holdId()));
        return grant;
    }

    void addFault(Fault fault, long startNanos, long endNanos, FaultEffect effect, String client, String lock) {
        events.add(new FaultStarted(startNanos, fault, client, lock, effect));
        events.add(new Event.FaultEnded(endNanos, fault));
    }

    /** Adds an episode from time 10 to 20 with a fault on client a, and the grants that complete the recovery. */
    void addEpisode(FaultEffect effect) {
        events.add(new Event.HoldPinned("none", "a", LOCK));
        addFault(Fault.FAIL_OVER, 10, 20, effect, "a", LOCK);
        events.add(new Event.HoldUnpinned(20));
        addRecovery();
    }

    void addJobStep(
            String client, Workload.JobMode mode, long slot, long requestNanos, long timeNanos, Event.JobStep step) {
        events.add(new Event.Job(requestNanos, timeNanos, client, mode, slot, step));
    }

    void addRecovery() {
        addHold("a", true, 1000, 1001, 2560);
        addHold("b", true, 1002, 1003, 5120);
    }

    /** Checks the history after a round trip through {@link LineFormat}. */
    CheckResult check() {
        return Checker.check(events.stream()
                .map(event -> LineFormat.parse(Event.class, LineFormat.format(event)))
                .toList());
    }

    List<Kind> findViolations() {
        return check().violations().stream().map(Violation::kind).toList();
    }
}
