package dev.holdfast.spring.internal.metadata;

import java.io.File;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Calendar;
import java.util.Collection;
import java.util.Collections;
import java.util.Date;
import java.util.Deque;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * Checks whether equal values give the same text, on every machine. A value's {@code toString} may or may not print its
 * fields, so a field counts only if its own text shows in the value's.
 */
final class TextStabilityCheck {
    /** Bounds the work for a value that refers to a large graph. */
    private static final int MAX_VALUES = 1000;

    /**
     * @param unstable a part whose text differs between equal values
     * @param machineDependent a part whose text depends on the time zone, the operating system or the name service
     */
    record Findings(@Nullable Class<?> unstable, @Nullable Class<?> machineDependent) {}

    private static final Findings NO_FINDINGS = new Findings(null, null);

    private static final ClassValue<List<Field>> FIELDS = new ClassValue<>() {
        @Override
        protected List<Field> computeValue(Class<?> type) {
            List<Field> fields = new ArrayList<>();
            ReflectionUtils.doWithFields(
                    type,
                    fields::add,
                    field -> !Modifier.isStatic(field.getModifiers())
                            && !field.getType().isPrimitive()
                            && !isLibraryType(field.getDeclaringClass())
                            && field.trySetAccessible());
            return fields;
        }
    };

    private TextStabilityCheck() {}

    static Findings inspect(Object root, String text) {
        if (root instanceof String || root instanceof Number || root instanceof UUID || root instanceof Enum<?>) {
            return NO_FINDINGS;
        }
        Set<Object> visited = Collections.newSetFromMap(new IdentityHashMap<>());
        Deque<Object> queue = new ArrayDeque<>(List.of(root));
        Class<?> machineDependent = null;
        while (!queue.isEmpty() && visited.size() < MAX_VALUES) {
            Object value = queue.remove();
            if (visited.add(value)) {
                if (containsIdentityHash(value, text) || containsIterationOrder(value, text)) {
                    return new Findings(value.getClass(), null);
                } else if (dependsOnMachine(value) && text.contains(value.toString())) {
                    machineDependent = value.getClass();
                }
                streamParts(value, text)
                        .limit(MAX_VALUES)
                        .filter(Objects::nonNull)
                        .forEach(queue::add);
            }
        }
        return new Findings(null, machineDependent);
    }

    private static boolean containsIdentityHash(Object value, String text) {
        return text.contains("@")
                && text.contains(
                        value.getClass().getName() + "@" + Integer.toHexString(System.identityHashCode(value)));
    }

    private static boolean containsIterationOrder(Object value, String text) {
        boolean sorted = value instanceof SortedSet<?>
                || value instanceof SortedMap<?, ?>
                || value instanceof EnumSet<?>
                || value instanceof EnumMap<?, ?>;
        if (sorted || !text.contains(", ") || !isLibraryType(value.getClass())) {
            return false;
        }
        try {
            int size = value instanceof Set<?> set ? set.size() : value instanceof Map<?, ?> map ? map.size() : 0;
            return size > 1 && size < text.length() && text.contains(value.toString()) && !isAscendingView(value);
        } catch (RuntimeException | StackOverflowError unprintable) {
            // Printing the whole value did not fail, so that does not print this part.
            return false;
        }
    }

    /** A view hides whether its contents are sorted. If only ascending ones pass, equal values still give one text. */
    private static boolean isAscendingView(Object container) {
        String type = container.getClass().getName();
        if (!type.startsWith("java.util.Collections$") && !type.startsWith("com.google.")) {
            return false;
        }
        Object[] keys = (container instanceof Map<?, ?> map ? map.keySet() : (Set<?>) container).toArray();
        Object[] sorted = keys.clone();
        try {
            Arrays.sort(sorted);
        } catch (RuntimeException noNaturalOrder) {
            return false;
        }
        return Arrays.equals(keys, sorted);
    }

    private static boolean dependsOnMachine(Object value) {
        return value instanceof Date
                || value instanceof Calendar
                || value instanceof File
                || value instanceof Path
                || value instanceof InetAddress;
    }

    /** Skips other collections, because reading one of an ORM's would load it. */
    private static Stream<?> streamParts(Object value, String text) {
        return switch (value) {
            case Optional<?> optional -> optional.stream();
            case Object[] array -> Arrays.stream(array);
            case Map.Entry<?, ?> entry
            when isLibraryType(value.getClass()) -> Stream.of(entry.getKey(), entry.getValue());
            case Collection<?> _, Map<?, ?> _ ->
                isLibraryType(value.getClass()) ? streamElements(value, text) : Stream.empty();
            case Enum<?> _ -> Stream.empty();
            default -> FIELDS.get(value.getClass()).stream().map(field -> ReflectionUtils.getField(field, value));
        };
    }

    private static Stream<?> streamElements(Object container, String text) {
        if (!text.contains("[") && !text.contains("{")) {
            return Stream.empty();
        }
        try {
            Collection<?> elements = container instanceof Map<?, ?> map ? map.entrySet() : (Collection<?>) container;
            return elements.size() < text.length() ? Arrays.stream(elements.toArray()) : Stream.empty();
        } catch (RuntimeException unreadable) {
            // Printing the whole value did not fail, so that does not print this part.
            return Stream.empty();
        }
    }

    private static boolean isLibraryType(Class<?> type) {
        return Stream.of("java.", "kotlin.collections.", "com.google.common.collect.")
                .anyMatch(type.getName()::startsWith);
    }
}
