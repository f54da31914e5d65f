package dev.holdfast.torture.history;

import com.google.gson.Gson;

/** Serialises an event or an instruction as one line: its type name, a space, and its fields in JSON. */
public final class LineFormat {
    private static final Gson GSON = new Gson();

    private LineFormat() {}

    public static String format(Object message) {
        return message.getClass().getSimpleName() + " " + GSON.toJson(message);
    }

    public static <T> T parse(Class<T> sealedType, String line) {
        for (Class<?> type : sealedType.getPermittedSubclasses()) {
            String prefix = type.getSimpleName() + " ";
            if (line.startsWith(prefix)) {
                return sealedType.cast(GSON.fromJson(line.substring(prefix.length()), type));
            }
        }
        throw new IllegalArgumentException("Unknown message type in line " + GSON.toJson(line));
    }
}
