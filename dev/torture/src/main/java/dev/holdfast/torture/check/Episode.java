package dev.holdfast.torture.check;

import dev.holdfast.torture.history.Event;
import dev.holdfast.torture.history.Event.FaultStarted;
import dev.holdfast.torture.history.History;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.Collectors;

/** A pinned hold, the one or two faults injected during it, and all events until the next hold is pinned. */
public record Episode(Event.HoldPinned pinned, List<FaultPeriod> faults, List<Event> events) {

    /** Returns the episodes of {@code history} in order. A fault with no {@code FaultEnded} event has zero duration. */
    public static List<Episode> parseAll(List<Event> history) {
        List<Episode> episodes = new ArrayList<>();
        int endIndex = history.size();
        for (int i = endIndex - 1; i >= 0; i--) {
            if (history.get(i) instanceof Event.HoldPinned pinned) {
                List<Event> events = history.subList(i, endIndex);
                List<FaultPeriod> faults = History.filterByType(FaultStarted.class, events)
                        .map(start -> new FaultPeriod(start, findEndNanos(start, events)))
                        .toList();
                episodes.add(new Episode(pinned, faults, events));
                endIndex = i;
            }
        }
        return episodes.reversed();
    }

    /** Returns when the hold was unpinned, or empty if the run was aborted before that. */
    OptionalLong getUnpinNanos() {
        return History.filterByType(Event.HoldUnpinned.class, events)
                .mapToLong(Event.HoldUnpinned::timeNanos)
                .findFirst();
    }

    /** Returns the faults that affect the pinned hold. */
    List<FaultPeriod> getHolderFaults() {
        return faults.stream().filter(fault -> fault.affects(pinned.client())).toList();
    }

    @Override
    public String toString() {
        return faults.stream()
                .map(fault -> "%s (%s, %d ms)"
                        .formatted(
                                fault.fault(),
                                fault.start().client(),
                                (fault.endNanos() - fault.start().timeNanos()) / 1_000_000))
                .collect(Collectors.joining(" with "));
    }

    private static long findEndNanos(FaultStarted start, List<Event> events) {
        return History.filterByType(Event.FaultEnded.class, events)
                .filter(ended -> ended.fault() == start.fault())
                .mapToLong(Event.FaultEnded::timeNanos)
                .findFirst()
                .orElse(start.timeNanos());
    }
}
