package dev.holdfast.torture.history;

import dev.holdfast.torture.util.Blocking;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The events of a run, in memory and in a file. Thread-safe. */
public final class History implements AutoCloseable {
    public static final String FILE_NAME = "history.txt";

    // Guarded by this.
    private final List<Event> events = new ArrayList<>();
    private final PrintWriter writer;

    public History(Path path) throws IOException {
        writer = new PrintWriter(Files.newBufferedWriter(path));
    }

    public static List<Event> read(Path path) throws IOException {
        return Files.readAllLines(path).stream()
                .map(line -> LineFormat.parse(Event.class, line))
                .toList();
    }

    public static <E extends Event> Stream<E> filterByType(Class<E> type, List<Event> events) {
        return events.stream().filter(type::isInstance).map(type::cast);
    }

    public synchronized void add(Event event) {
        events.add(event);
        notifyAll();
        writer.println(LineFormat.format(event));
        if (event instanceof Event.FaultStarted
                || event instanceof Event.HoldUnpinned
                || event instanceof Event.Leaked) {
            writer.flush();
        }
    }

    public synchronized int size() {
        return events.size();
    }

    public synchronized List<Event> getEventsFrom(int index) {
        return List.copyOf(events.subList(index, events.size()));
    }

    /** Runs {@code trigger}, and waits for the first subsequent event of {@code type}. */
    public <E extends Event> E awaitEvent(Class<E> type, Runnable trigger) {
        return awaitEvent(type, event -> true, trigger);
    }

    public <E extends Event> E awaitEvent(Class<E> type, Predicate<E> filter, Runnable trigger) {
        int startIndex = size();
        trigger.run();
        // Twice the client's own timeout, so that a client that times out can still report it.
        long deadlineNanos =
                System.nanoTime() + Blocking.TIMEOUT.multipliedBy(2).toNanos();
        for (int index = startIndex; ; index++) {
            Event event = awaitEventAt(index, deadlineNanos)
                    .orElseThrow(
                            () -> new IllegalStateException("Timed out waiting for event " + type.getSimpleName()));
            if (type.isInstance(event) && filter.test(type.cast(event))) {
                return type.cast(event);
            }
        }
    }

    private synchronized Optional<Event> awaitEventAt(int index, long deadlineNanos) {
        try {
            while (deadlineNanos - System.nanoTime() > 0) {
                if (index < events.size()) {
                    return Optional.of(events.get(index));
                }
                TimeUnit.NANOSECONDS.timedWait(this, deadlineNanos - System.nanoTime());
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        return Optional.empty();
    }

    @Override
    public synchronized void close() {
        writer.close();
    }
}
