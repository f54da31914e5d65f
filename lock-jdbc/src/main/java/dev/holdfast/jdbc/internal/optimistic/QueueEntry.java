package dev.holdfast.jdbc.internal.optimistic;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.ClaimInfo;
import dev.holdfast.LockMode;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.time.Duration;
import java.time.temporal.ChronoUnit;

/**
 * A claim in an optimistic queue, stored as {@code [id expiry mode token arrival client]}. Times are the server's, in
 * microseconds.
 *
 * @param client URL-encoded, so that it has no space or bracket
 */
record QueueEntry(String id, long expiryMicros, boolean shared, long token, long arrivalMicros, String client) {

    /** Reads the text between the brackets. */
    static QueueEntry parse(String text) {
        String[] fields = text.split(" ", -1);
        return new QueueEntry(
                fields[0],
                Long.parseLong(fields[1]),
                fields[2].equals(formatMode(true)),
                Long.parseLong(fields[3]),
                Long.parseLong(fields[4]),
                fields[5]);
    }

    static String formatMode(boolean shared) {
        return shared ? "S" : "X";
    }

    static String encode(String clientName) {
        return URLEncoder.encode(clientName, UTF_8);
    }

    /** Returns the prefix of a claim's text, which is unique within a queue. */
    static String formatPrefix(String id) {
        return "[" + id + " ";
    }

    String format() {
        return formatPrefix(id) + expiryMicros + " " + formatMode(shared) + " " + token + " " + arrivalMicros + " "
                + client + "]";
    }

    QueueEntry withExpiry(long newExpiryMicros) {
        return new QueueEntry(id, newExpiryMicros, shared, token, arrivalMicros, client);
    }

    QueueEntry downgraded() {
        return new QueueEntry(id, expiryMicros, true, token, arrivalMicros, client);
    }

    ClaimInfo toClaimInfo(long nowMicros) {
        return ClaimInfo.of(
                id,
                URLDecoder.decode(client, UTF_8),
                shared ? LockMode.SHARED : LockMode.EXCLUSIVE,
                Duration.of(Math.max(nowMicros - arrivalMicros, 0), ChronoUnit.MICROS));
    }
}
