package dev.holdfast.torture.check;

import static java.util.Objects.requireNonNull;

import dev.holdfast.torture.check.CheckResult.Kind;
import dev.holdfast.torture.check.CheckResult.Violation;
import dev.holdfast.torture.history.Event;
import dev.holdfast.torture.history.Event.Started;
import dev.holdfast.torture.history.Event.Write;
import dev.holdfast.torture.history.History;
import dev.holdfast.torture.model.Fault;
import dev.holdfast.torture.model.Workload;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Checks a history for violations of the contract.
 *
 * <p>Invariant: a slow machine cannot cause a false violation. Overlaps are computed from {@link ValidPeriod}s, which
 * scheduling delays can only shorten, and {@link SurvivalCheck} accounts for measured stalls.
 *
 * <p>An anomaly is expected, and is not a violation, only if {@link FaultPeriod#explainsOverlap} attributes it to a
 * fault that may have dropped the older claim.
 */
final class Checker {
    private static final List<String> RESOURCE_KINDS = List.of("claims", "threads", "connections");

    private final List<Event> events;
    private final Started started;
    private final List<Episode> episodes;
    private final List<FaultPeriod> faults;
    private final List<Violation> violations = new ArrayList<>();
    private final Map<ValidPeriod, Fault> attributedHolds = new HashMap<>();

    private Checker(List<Event> events) {
        this.events = events;
        this.started = History.filterByType(Started.class, events)
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("The history has no Started line"));
        this.episodes = Episode.parseAll(events);
        this.faults =
                episodes.stream().flatMap(episode -> episode.faults().stream()).toList();
    }

    static CheckResult check(List<Event> events) {
        return new Checker(events).runChecks();
    }

    private CheckResult runChecks() {
        List<ValidPeriod> periods = ValidPeriod.parseAll(events, new TokenResets(faults));
        Map<String, List<ValidPeriod>> byLock = periods.stream()
                .collect(Collectors.groupingBy(period -> period.grant().lock()));
        for (List<ValidPeriod> lockPeriods : byLock.values()) {
            checkExclusion(lockPeriods);
            lockPeriods.stream()
                    .filter(period -> period.series() != TokenResets.UNKNOWN_SERIES)
                    .collect(Collectors.groupingBy(ValidPeriod::series))
                    .values()
                    .forEach(this::checkTokens);
        }
        started.locks().forEach(lock -> checkWrites(lock, byLock.getOrDefault(lock, List.of())));
        checkRefusals(periods);
        checkPermits(byLock.getOrDefault(Workload.SEMAPHORE, List.of()));
        JobCheck jobs = new JobCheck(events, faults, started.leaseNanos());
        violations.addAll(jobs.violations);
        SlotStatistics.of(events).ifPresent(slots -> violations.addAll(slots.findViolations()));
        List<SurvivalCheck.EpisodeResult> survival = checkSurvival();
        List<Duration> recoveries = checkRecovery();
        checkLeaks();
        History.filterByType(Event.Failed.class, events)
                .forEach(failed -> addViolation(Kind.FAILURE, failed.source() + ": " + failed.message()));
        Map<Fault, Long> byFault = Stream.concat(
                        attributedHolds.values().stream(), jobs.attributedStarts.values().stream())
                .collect(Collectors.groupingBy(fault -> fault, TreeMap::new, Collectors.counting()));
        return new CheckResult(violations, byFault, survival, recoveries);
    }

    private void checkExclusion(List<ValidPeriod> periods) {
        List<ValidPeriod> activePeriods = new ArrayList<>();
        for (ValidPeriod next : periods) {
            activePeriods.removeIf(earlier -> earlier.endNanos() < next.startNanos());
            for (ValidPeriod earlier : activePeriods) {
                long endNanos = Math.min(earlier.endNanos(), next.endNanos());
                if ((earlier.exclusive() || next.exclusive())
                        && !attributeToFault(getOlderClaim(earlier, next), next.startNanos(), endNanos)) {
                    addViolation(
                            next.grant().lock().equals(Workload.ELECTION) ? Kind.TWO_LEADERS : Kind.OVERLAP,
                            "%s and %s were both valid for %d µs"
                                    .formatted(earlier, next, (endNanos - next.startNanos()) / 1_000));
                }
            }
            activePeriods.add(next);
        }
    }

    /** Each permit above the limit must be matched by a permit whose claim a fault may have dropped. */
    private void checkPermits(List<ValidPeriod> permits) {
        List<ValidPeriod> activePeriods = new ArrayList<>();
        for (ValidPeriod next : permits) {
            activePeriods.removeIf(earlier -> earlier.endNanos() < next.startNanos());
            activePeriods.add(next);
            int excess = activePeriods.size() - Workload.PERMITS;
            for (ValidPeriod permit : activePeriods) {
                if (excess > 0 && attributeToFault(permit, next.startNanos(), permit.endNanos())) {
                    excess--;
                }
            }
            if (excess > 0) {
                addViolation(Kind.TOO_MANY_PERMITS, "Too many permits were valid at once: " + activePeriods);
            }
        }
    }

    /** Of two overlapping claims, the store must have dropped the older one. */
    private static ValidPeriod getOlderClaim(ValidPeriod earlier, ValidPeriod later) {
        boolean comparable = earlier.series() == later.series() && later.series() != TokenResets.UNKNOWN_SERIES;
        return comparable && later.token() < earlier.token() ? later : earlier;
    }

    private void checkTokens(List<ValidPeriod> periods) {
        ValidPeriod highest = null;
        ValidPeriod highestExclusive = null;
        Set<Long> exclusiveTokens = new HashSet<>();
        for (ValidPeriod next : periods) {
            ValidPeriod floor = next.exclusive() ? highest : highestExclusive;
            if (next.exclusive() && (next.token() <= 0 || !exclusiveTokens.add(next.token()))) {
                addViolation(Kind.TOKEN_ORDER, next + " has a token that is not positive or not unique");
            } else if (floor != null
                    && isTokenOutOfOrder(next, floor)
                    && !attributeToFault(next, next.startNanos(), next.endNanos())) {
                // A fault explains this if the client received the grant after its claim had been dropped.
                addViolation(Kind.TOKEN_ORDER, next + " has an out-of-order token after " + floor);
            }
            highest = maxByToken(highest, next);
            if (next.exclusive()) {
                highestExclusive = maxByToken(highestExclusive, next);
            }
        }
    }

    private void checkWrites(String lock, List<ValidPeriod> periods) {
        Map<String, ValidPeriod> periodsByHoldId = indexByHoldId(periods);
        List<Write> accepted = History.filterByType(Event.WriteResult.class, events)
                .filter(result -> result.accepted() && result.write().lock().equals(lock))
                .map(Event.WriteResult::write)
                .toList();
        Write last = new Write("none", 0, lock, 0, 0);
        for (Write write : accepted) {
            boolean lower = write.token() < last.token() && !isTokenResetBetween(last, write);
            if (lower || isOlderHold(periodsByHoldId.get(write.holdId()), periodsByHoldId.get(last.holdId()))) {
                addViolation(Kind.STALE_WRITE, write + " was accepted after " + last);
            }
            if (write.value() != last.value() + 1) {
                addViolation(Kind.LOST_UPDATE, write + " does not increment the value of " + last);
            }
            last = write;
        }
    }

    /**
     * A client reports events in order and loss is final, so a hold that is valid after its write was valid during it.
     */
    private void checkRefusals(List<ValidPeriod> periods) {
        Map<String, ValidPeriod> periodsByHoldId = indexByHoldId(periods);
        Set<String> refused = new HashSet<>();
        for (Event event : events) {
            if (event instanceof Event.WriteResult result && !result.accepted()) {
                refused.add(result.write().holdId());
            } else if (event instanceof Event.Valid valid && refused.remove(valid.holdId())) {
                ValidPeriod writer = requireNonNull(periodsByHoldId.get(valid.holdId()));
                if (!overlapsCounterSuspension(writer)
                        && !attributeToFault(writer, valid.timeNanos(), valid.timeNanos())) {
                    addViolation(Kind.VALID_WRITE_REFUSED, "The fence refused " + writer + ", which was valid");
                }
            }
        }
    }

    private boolean overlapsCounterSuspension(ValidPeriod writer) {
        return faults.stream()
                .anyMatch(fault -> fault.effect().resetsTokens()
                        && writer.grant().requestNanos() <= fault.endNanos()
                        && fault.start().timeNanos() <= writer.endNanos());
    }

    private static Map<String, ValidPeriod> indexByHoldId(List<ValidPeriod> periods) {
        return periods.stream()
                .collect(Collectors.toMap(period -> period.grant().holdId(), period -> period));
    }

    private boolean isTokenResetBetween(Write first, Write second) {
        return faults.stream()
                .anyMatch(fault -> fault.effect().resetsTokens()
                        && first.requestNanos() <= fault.endNanos()
                        && fault.endNanos() < second.requestNanos());
    }

    /** Returns true if {@code writer} was granted before {@code previous}, regardless of their tokens. */
    private boolean isOlderHold(@Nullable ValidPeriod writer, @Nullable ValidPeriod previous) {
        return writer != null
                && previous != null
                && writer.startNanos() < previous.startNanos()
                && !attributedHolds.containsKey(previous);
    }

    private List<SurvivalCheck.EpisodeResult> checkSurvival() {
        List<SurvivalCheck.EpisodeResult> episodeResults = SurvivalCheck.checkEpisodes(events, started.leaseNanos());
        episodeResults.stream()
                .filter(episodeResult -> episodeResult.result() == SurvivalCheck.Result.LOST)
                .forEach(episodeResult -> addViolation(Kind.LOST_HOLD, episodeResult.detail()));
        if (started.promisesSurvival()
                && episodeResults.stream()
                        .noneMatch(episodeResult -> episodeResult.result().isConclusive())) {
            addViolation(
                    Kind.SURVIVAL_INCONCLUSIVE,
                    "Every survival check was inconclusive because of stalls. Use a longer --lease or an idle machine");
        }
        return episodeResults;
    }

    private List<Duration> checkRecovery() {
        List<Duration> recoveryTimes = new ArrayList<>();
        for (Episode episode : episodes) {
            Recovery.measureTime(
                            episode.events(),
                            episode.getUnpinNanos().orElse(Long.MAX_VALUE),
                            started.clients(),
                            started.locks())
                    .ifPresentOrElse(
                            recoveryTimes::add,
                            () -> addViolation(Kind.NO_RECOVERY, "A client or a lock had no grant after " + episode));
        }
        return recoveryTimes;
    }

    private void checkLeaks() {
        for (String client : started.clients()) {
            for (String kind : RESOURCE_KINDS) {
                if (History.filterByType(Event.Leaked.class, events)
                        .noneMatch(leaked ->
                                leaked.client().equals(client) && leaked.kind().equals(kind))) {
                    addViolation(Kind.RESOURCE_LEAK, "No leak check of " + kind + " was recorded for " + client);
                }
            }
        }
        History.filterByType(Event.Leaked.class, events)
                .filter(leaked -> !leaked.items().isEmpty())
                .forEach(leaked -> addViolation(
                        Kind.RESOURCE_LEAK, leaked.client() + " leaked " + leaked.kind() + ": " + leaked.items()));
    }

    private boolean attributeToFault(ValidPeriod droppedHold, long startNanos, long endNanos) {
        Optional<FaultPeriod> cause = faults.stream()
                .filter(fault -> fault.explainsOverlap(droppedHold, startNanos, endNanos, started.leaseNanos()))
                .reduce((earlier, later) -> later);
        cause.ifPresent(fault -> attributedHolds.put(droppedHold, fault.fault()));
        return cause.isPresent();
    }

    private void addViolation(Kind kind, String detail) {
        violations.add(new Violation(kind, detail));
    }

    private static boolean isTokenOutOfOrder(ValidPeriod next, ValidPeriod floor) {
        return next.exclusive() ? next.token() <= floor.token() : next.token() < floor.token();
    }

    private static ValidPeriod maxByToken(@Nullable ValidPeriod one, ValidPeriod other) {
        return one != null && one.token() >= other.token() ? one : other;
    }
}
