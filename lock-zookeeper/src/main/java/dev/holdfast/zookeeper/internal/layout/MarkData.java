package dev.holdfast.zookeeper.internal.layout;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Optional;

/** The data of a mark's node: {@code <value> <expiry in epoch milliseconds> <id>}. The id is only for operators. */
public record MarkData(long value, long expiryMillis) {
    public static final MarkData NONE = new MarkData(0, 0);

    public byte[] encode(String id) {
        return (value + " " + expiryMillis + " " + id).getBytes(UTF_8);
    }

    /** Returns empty for data that is not a mark's. */
    public static Optional<MarkData> decode(byte[] data) {
        String[] fields = new String(data, UTF_8).split(" ", 3);
        try {
            return fields.length < 3
                    ? Optional.empty()
                    : Optional.of(new MarkData(Long.parseLong(fields[0]), Long.parseLong(fields[1])));
        } catch (NumberFormatException _) {
            return Optional.empty();
        }
    }

    /** The server's clock has whole milliseconds, so a mark lasts to the end of its last one. */
    public boolean hasExpired(long nowMillis) {
        return nowMillis > expiryMillis;
    }

    public long getValueAt(long nowMillis) {
        return hasExpired(nowMillis) ? 0 : value;
    }
}
