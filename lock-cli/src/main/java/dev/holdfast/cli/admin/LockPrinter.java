package dev.holdfast.cli.admin;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import dev.holdfast.ClaimInfo;
import dev.holdfast.LockInfo;
import dev.holdfast.cli.common.Terminal;
import dev.holdfast.spi.Durations;
import java.io.PrintWriter;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import picocli.CommandLine.Option;

/** Prints locks and their claims as a table or as JSON. */
final class LockPrinter {
    @Option(names = "--json", description = "Print one line of JSON instead of a table.")
    private boolean json;

    void print(PrintWriter out, LockInfo lock, Optional<Instant> lastStart) {
        if (json) {
            JsonObject object = toJson(lock);
            lastStart.ifPresent(start -> object.addProperty("lastStart", start.toString()));
            printJson(out, object);
        } else {
            printTable(out, List.of(lock), "Lock " + Terminal.quote(lock.name()) + " is free.");
            lastStart.ifPresent(start -> out.println("Last start: " + start));
        }
    }

    void print(PrintWriter out, List<LockInfo> locks, String emptyMessage) {
        if (json) {
            printJson(out, toJsonArray(locks, LockPrinter::toJson));
        } else {
            printTable(out, locks, emptyMessage);
        }
    }

    private static void printTable(PrintWriter out, List<LockInfo> locks, String emptyMessage) {
        List<List<String>> rows = new ArrayList<>();
        for (LockInfo lock : locks) {
            lock.holders().forEach(claim -> rows.add(toRow(lock.name(), "held", claim)));
            lock.waiters().forEach(claim -> rows.add(toRow(lock.name(), "waiting", claim)));
        }
        if (rows.isEmpty()) {
            out.println(emptyMessage);
        } else {
            rows.addFirst(List.of("LOCK", "STATE", "MODE", "FOR", "CLIENT", "CLAIM"));
            Terminal.printTable(out, rows);
        }
    }

    private static List<String> toRow(String name, String state, ClaimInfo claim) {
        // Leading and trailing spaces are part of the name, and column padding would hide them.
        String displayName = name.equals(name.strip()) ? name : '"' + name + '"';
        return List.of(
                displayName, state, formatMode(claim), Durations.format(claim.age()), claim.clientName(), claim.id());
    }

    private static void printJson(PrintWriter out, JsonElement value) {
        out.println(Terminal.escape(value.toString()));
    }

    private static JsonObject toJson(LockInfo lock) {
        JsonObject object = new JsonObject();
        object.addProperty("name", lock.name());
        object.add("holders", toJsonArray(lock.holders(), LockPrinter::toJson));
        object.add("waiters", toJsonArray(lock.waiters(), LockPrinter::toJson));
        return object;
    }

    private static JsonElement toJson(ClaimInfo claim) {
        JsonObject object = new JsonObject();
        object.addProperty("id", claim.id());
        object.addProperty("clientName", claim.clientName());
        object.addProperty("mode", formatMode(claim));
        object.addProperty("ageMillis", claim.age().toMillis());
        return object;
    }

    private static <T> JsonArray toJsonArray(List<T> items, Function<T, JsonElement> toJson) {
        JsonArray array = new JsonArray();
        items.stream().map(toJson).forEach(array::add);
        return array;
    }

    private static String formatMode(ClaimInfo claim) {
        return claim.mode().name().toLowerCase(Locale.ROOT);
    }
}
