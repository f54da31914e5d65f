package dev.holdfast.cli.common;

import java.io.IOException;
import java.io.PrintWriter;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Terminal output for untrusted text: anyone with access to the store can choose lock and client names. */
public final class Terminal {
    public static final int STANDARD_INPUT = 0;
    public static final int STANDARD_ERROR = 2;

    private static final int COLUMN_GAP = 2;
    private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]");
    private static final Pattern ZERO_WIDTH = Pattern.compile("[\\p{Mn}\\p{Me}]");
    private static final Pattern DOUBLE_WIDTH =
            Pattern.compile("[\\p{IsHan}\\p{IsHangul}\\x{3000}-\\x{30ff}\\x{ff01}-\\x{ff60}\\x{1f300}-\\x{1faff}]");

    private Terminal() {}

    /** Tells whether one stream is a terminal, which {@code System.console()} cannot. */
    public static boolean isTerminal(int descriptor) throws IOException, InterruptedException {
        ProcessBuilder test = new ProcessBuilder("/bin/sh", "-c", "test -t " + descriptor);
        return test.inheritIO().start().waitFor() == 0;
    }

    /** Replaces line breaks and control characters with Unicode escapes that are also valid in JSON. */
    public static String escape(String text) {
        return UNPRINTABLE
                .matcher(text)
                .replaceAll(found -> Matcher.quoteReplacement(
                        found.group().chars().mapToObj("\\u%04x"::formatted).collect(Collectors.joining())));
    }

    public static String quote(String text) {
        return '"' + escape(text) + '"';
    }

    /** Prints rows of equal length, escaped and in aligned columns. */
    public static void printTable(PrintWriter out, List<List<String>> rows) {
        List<List<String>> escaped = rows.stream()
                .map(row -> row.stream().map(Terminal::escape).toList())
                .toList();
        int[] widths = IntStream.range(0, rows.getFirst().size())
                .map(column -> escaped.stream()
                        .mapToInt(row -> getDisplayWidth(row.get(column)))
                        .max()
                        .orElseThrow())
                .toArray();
        for (List<String> row : escaped) {
            StringBuilder line = new StringBuilder();
            for (int column = 0; column < widths.length; column++) {
                String cell = row.get(column);
                line.append(cell).append(" ".repeat(widths[column] - getDisplayWidth(cell) + COLUMN_GAP));
            }
            out.println(line.toString().stripTrailing());
        }
    }

    private static int getDisplayWidth(String text) {
        return (int) (text.codePoints().count()
                + DOUBLE_WIDTH.matcher(text).results().count()
                - ZERO_WIDTH.matcher(text).results().count());
    }
}
