package dev.holdfast.zookeeper.internal.layout;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.LockMode;

/**
 * The data of a claim's node, in UTF-8: {@code read <client name>} or {@code write <client name>}. A node cannot be
 * renamed, so a downgrade changes only this data.
 */
public record ClaimData(LockMode mode, String clientName) {
    private static final String READ_PREFIX = "read ";
    private static final String WRITE_PREFIX = "write ";
    private static final int MAX_FOREIGN_BYTES = 100;

    public byte[] encode() {
        return ((mode == LockMode.SHARED ? READ_PREFIX : WRITE_PREFIX) + clientName).getBytes(UTF_8);
    }

    /** Parses a node's data. Data that Holdfast did not write leaves the mode as {@code contender} gives it. */
    public static ClaimData decode(Contender contender, byte[] data) {
        if (!contender.isForeign()) {
            String text = new String(data, UTF_8);
            if (text.startsWith(READ_PREFIX)) {
                return new ClaimData(LockMode.SHARED, text.substring(READ_PREFIX.length()));
            }
            if (text.startsWith(WRITE_PREFIX)) {
                return new ClaimData(contender.mode(), text.substring(WRITE_PREFIX.length()));
            }
        }
        // By default, Curator stores its host's IP address.
        String text = new String(data, 0, Math.min(data.length, MAX_FOREIGN_BYTES), UTF_8);
        // Omit binary data, such as that of a Curator with compression enabled.
        String printableText = text.chars().anyMatch(Character::isISOControl) ? "" : text;
        return new ClaimData(
                contender.mode(), ((contender.isForeign() ? "Curator " : "unknown ") + printableText).strip());
    }
}
