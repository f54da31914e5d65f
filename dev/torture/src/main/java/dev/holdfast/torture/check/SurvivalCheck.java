package dev.holdfast.torture.check;

import dev.holdfast.torture.history.Event;
import dev.holdfast.torture.history.History;
import dev.holdfast.torture.history.StallMeter;
import dev.holdfast.torture.model.FaultEffect.Survival;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;

/**
 * Checks that a pinned hold survives the faults for which survival is guaranteed.
 *
 * <p>CPU starvation is an outage too. An episode is therefore conclusive only if its measured faults and the measured
 * stalls of the holder and the store together cover less than a quarter of the lease (rule 6.6).
 */
public final class SurvivalCheck {
    public enum Result {
        /** The type or duration of a fault allows the hold to end. */
        NOT_PROMISED,
        /** The faults were brief, but stalls or an earlier fault also affected the hold, or observation ended early. */
        INCONCLUSIVE,
        SURVIVED,
        LOST;

        public boolean isConclusive() {
            return this == SURVIVED || this == LOST;
        }
    }

    public record EpisodeResult(Episode episode, Result result, String detail) {}

    private final long leaseNanos;
    private final List<Event.Stalled> stalls;
    private final List<FaultPeriod> allFaults;
    private final Map<String, ValidPeriod> periods = new HashMap<>();

    private SurvivalCheck(List<Event> events, List<Episode> episodes, long leaseNanos) {
        this.leaseNanos = leaseNanos;
        stalls = History.filterByType(Event.Stalled.class, events).toList();
        allFaults =
                episodes.stream().flatMap(episode -> episode.faults().stream()).toList();
        ValidPeriod.parseAll(events, new TokenResets(allFaults))
                .forEach(period -> periods.put(period.grant().holdId(), period));
    }

    /** Returns one result per episode. */
    public static List<EpisodeResult> checkEpisodes(List<Event> events, long leaseNanos) {
        List<Episode> episodes = Episode.parseAll(events);
        return episodes.stream()
                .map(new SurvivalCheck(events, episodes, leaseNanos)::checkEpisode)
                .toList();
    }

    /**
     * Returns the time until which the pinned hold must be valid, or empty if it may end. That time is one lease after
     * the outage, so the hold reaches it only through a renewal that began after the outage.
     */
    public static OptionalLong getRequiredValidityNanos(Episode episode, long leaseNanos) {
        List<TimeInterval> outages = findOutages(episode);
        long endNanos = outages.stream().mapToLong(TimeInterval::endNanos).max().orElse(0);
        long startNanos =
                outages.stream().mapToLong(TimeInterval::startNanos).min().orElse(0);
        boolean promised = !outages.isEmpty()
                && episode.getHolderFaults().stream()
                        .noneMatch(fault -> fault.effect().survival() == Survival.NOT_PROMISED)
                && new TimeInterval(startNanos, endNanos).getCoveredNanos(outages) < leaseNanos / 4;
        return promised ? OptionalLong.of(endNanos + leaseNanos) : OptionalLong.empty();
    }

    /** A fault that leaves another route to the store is no outage, unless a second fault may block that route. */
    private static List<TimeInterval> findOutages(Episode episode) {
        List<FaultPeriod> faults = episode.getHolderFaults();
        if (faults.size() == 1 && faults.getFirst().effect().survival() == Survival.ALWAYS) {
            long startNanos = faults.getFirst().start().timeNanos();
            return List.of(new TimeInterval(startNanos, startNanos));
        }
        return faults.stream().map(FaultPeriod::interval).toList();
    }

    private EpisodeResult checkEpisode(Episode episode) {
        OptionalLong requiredNanos = getRequiredValidityNanos(episode, leaseNanos);
        if (requiredNanos.isEmpty()) {
            return new EpisodeResult(episode, Result.NOT_PROMISED, "");
        }
        ValidPeriod hold = periods.get(episode.pinned().holdId());
        if (hold == null || overlapsEarlierFault(hold, episode)) {
            return new EpisodeResult(episode, Result.INCONCLUSIVE, "");
        }
        Optional<Event.Lost> loss = History.filterByType(Event.Lost.class, episode.events())
                .filter(lost -> lost.holdId().equals(hold.grant().holdId()))
                .findFirst();
        boolean survived = hold.endNanos() >= requiredNanos.getAsLong();
        long endNanos = survived
                ? requiredNanos.getAsLong()
                : loss.map(Event.Lost::timeNanos).orElse(hold.endNanos());
        long disruptedNanos =
                new TimeInterval(hold.claimNanos(), endNanos).getCoveredNanos(findOutagesAndStalls(episode));
        if (disruptedNanos >= leaseNanos / 4 || (!survived && loss.isEmpty())) {
            return new EpisodeResult(episode, Result.INCONCLUSIVE, "");
        }
        if (survived) {
            return new EpisodeResult(episode, Result.SURVIVED, "");
        }
        return new EpisodeResult(
                episode,
                Result.LOST,
                "%s was lost %d ms into %s, after only %d ms of faults and stalls: %s"
                        .formatted(
                                hold,
                                (endNanos - episode.faults().getFirst().start().timeNanos()) / 1_000_000,
                                episode,
                                disruptedNanos / 1_000_000,
                                loss.orElseThrow().reason()));
    }

    private boolean overlapsEarlierFault(ValidPeriod hold, Episode episode) {
        return allFaults.stream()
                .takeWhile(fault -> !episode.faults().contains(fault))
                .anyMatch(fault -> hold.claimNanos() <= fault.endNanos());
    }

    private List<TimeInterval> findOutagesAndStalls(Episode episode) {
        Stream<TimeInterval> relevantStalls = stalls.stream()
                .filter(stall -> stall.source().equals(episode.pinned().client())
                        || stall.source().equals(StallMeter.STORE))
                .map(stall -> new TimeInterval(stall.startNanos(), stall.endNanos()));
        return Stream.concat(findOutages(episode).stream(), relevantStalls).toList();
    }
}
