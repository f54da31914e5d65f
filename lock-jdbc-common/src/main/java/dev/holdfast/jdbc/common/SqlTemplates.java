package dev.holdfast.jdbc.common;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The statements of a {@code .sql} resource. Each starts with a line {@code -- name(argument, …)}, refers to an argument
 * as {@code :argument}, and includes an earlier statement as <code>{name}</code>.
 */
public final class SqlTemplates {
    private static final Pattern STATEMENT =
            Pattern.compile("^-- (\\w+)\\(([\\w, ]*)\\)$(.*?)(?=^\\s*$|\\z)", Pattern.MULTILINE | Pattern.DOTALL);
    private static final Pattern INCLUDE = Pattern.compile("\\{(\\w+)}");
    private static final Pattern ARGUMENT = Pattern.compile(":(\\w+)");

    /** The SQL fragments between placeholders, and each placeholder's index in the argument list. */
    private record Template(List<String> fragments, List<Integer> argumentIndexes) {}

    private final Map<String, Template> templates = new HashMap<>();

    private SqlTemplates(String source) {
        Map<String, String> texts = new HashMap<>();
        for (MatchResult match : STATEMENT.matcher(source).results().toList()) {
            String text = INCLUDE.matcher(stripComments(match.group(3)))
                    .replaceAll(name -> Matcher.quoteReplacement(requireNonNull(texts.get(name.group(1)))));
            List<String> arguments = List.of(match.group(2).split(", ", -1));
            List<Integer> argumentIndexes = ARGUMENT.matcher(text)
                    .results()
                    .map(argument -> arguments.indexOf(argument.group(1)))
                    .toList();
            texts.put(match.group(1), text);
            templates.put(match.group(1), new Template(List.of(ARGUMENT.split(text, -1)), argumentIndexes));
        }
    }

    public static SqlTemplates parse(String source) {
        return new SqlTemplates(source);
    }

    /** Binds arguments to a statement. A collection expands to a list of parameters, and a {@link Query} is inlined. */
    public Query bind(String name, Object... arguments) {
        Template template = requireNonNull(templates.get(name), name);
        StringBuilder text = new StringBuilder(template.fragments().getFirst());
        List<Object> values = new ArrayList<>();
        for (int placeholderIndex = 0;
                placeholderIndex < template.argumentIndexes().size();
                placeholderIndex++) {
            Object argument = arguments[template.argumentIndexes().get(placeholderIndex)];
            if (argument instanceof Query part) {
                text.append(part.text());
                values.addAll(part.values());
            } else if (argument instanceof Collection<?> list) {
                text.append(String.join(", ", Collections.nCopies(list.size(), "?")));
                values.addAll(list);
            } else {
                text.append('?');
                values.add(argument);
            }
            text.append(template.fragments().get(placeholderIndex + 1));
        }
        return new Query(text.toString(), values);
    }

    /** Encodes user text as UTF-8, so that the connection's character set and collation cannot change it. */
    public static byte[] toBytes(String text) {
        return text.getBytes(UTF_8);
    }

    public static List<byte[]> toBytes(Collection<String> texts) {
        return texts.stream().map(SqlTemplates::toBytes).toList();
    }

    /** Returns an upper bound for the names with a prefix: no text has the byte 0xFF in UTF-8. */
    public static byte[] getPrefixUpperBound(String prefix) {
        byte[] start = toBytes(prefix);
        byte[] end = Arrays.copyOf(start, start.length + 1);
        end[start.length] = (byte) 0xFF;
        return end;
    }

    public static String stripComments(String text) {
        return text.replaceAll("(?m)^--.*$", "").replaceAll("\\s+", " ").strip();
    }

    /** Reads and closes a resource. The caller opens it, because resources are encapsulated in their module. */
    public static String read(@Nullable InputStream resource) {
        try (InputStream in = requireNonNull(resource, "A .sql file is missing from the jar")) {
            return new String(in.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
