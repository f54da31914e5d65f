package dev.holdfast.redis.common;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.ClaimInfo;
import dev.holdfast.LockInfo;
import dev.holdfast.LockMode;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.spi.StoreException;
import java.net.URLEncoder;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ObjLongConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Encodes the arguments of {@code queue.lua}, and decodes its replies, whose strings are byte arrays. */
public final class QueueProtocol {
    private static final Duration UNSUBSCRIBED_POLL_INTERVAL = Duration.ofMillis(100);
    private static final Pattern GRANT_MESSAGE = Pattern.compile("(\\S+) ([1-9]\\d{0,15})");

    private QueueProtocol() {}

    static String encodeMode(LockMode mode) {
        return mode == LockMode.SHARED ? "S" : "X";
    }

    /** Returns a boolean as a script argument. */
    public static String encodeFlag(boolean value) {
        return value ? "1" : "0";
    }

    /** Returns the number in a result of {@link QueueScripts}, without its flags. */
    public static long parseResult(Object result) {
        return (Long) (result instanceof List<?> flagged ? flagged.getFirst() : result);
    }

    /** Encodes {@code namespace} so that it contains no colon, and no brace that Cluster would parse as a hash tag. */
    public static String encodeNamespace(String namespace) {
        return URLEncoder.encode(namespace, UTF_8);
    }

    /** Returns a glob pattern that matches only {@code text}. */
    public static String escapeGlob(String text) {
        return text.replaceAll("[\\\\*?\\[\\]]", "\\\\$0");
    }

    /** Returns the channel on which the scripts publish this client's grants. */
    public static String getChannel(StoreContext context) {
        return "holdfast:" + context.clientId();
    }

    /** Calls {@code onGrant} if {@code message} has the form {@code <claim id> <token>}. */
    static void parseGrant(String message, ObjLongConsumer<String> onGrant) {
        Matcher grant = GRANT_MESSAGE.matcher(message);
        if (grant.matches()) {
            onGrant.accept(grant.group(1), Long.parseLong(grant.group(2)));
        }
    }

    /**
     * Converts a non-zero {@code result}, which is a token or a negated poll delay in milliseconds.
     *
     * @param subscribed whether grants are pushed to this client; if not, a waiter polls more often
     */
    public static ClaimStatus toStatus(long result, Duration lease, boolean subscribed) {
        if (result > 0) {
            return ClaimStatus.held(result, lease);
        }
        long delayMillis = subscribed ? -result : Math.min(-result, UNSUBSCRIBED_POLL_INTERVAL.toMillis());
        return ClaimStatus.waiting(lease, Duration.ofMillis(delayMillis));
    }

    /** Parses the reply of {@link Script#INSPECT}. */
    static LockInfo parseLockInfo(String name, Object reply) {
        List<ClaimInfo> holders = new ArrayList<>();
        List<ClaimInfo> waiters = new ArrayList<>();
        for (Object row : (List<?>) reply) {
            List<?> claim = (List<?>) row;
            LockMode mode = decodeText(claim.get(2)).equals("S") ? LockMode.SHARED : LockMode.EXCLUSIVE;
            Duration age = Duration.of((Long) claim.get(4), ChronoUnit.MICROS);
            List<ClaimInfo> group = (Long) claim.get(3) == 1 ? holders : waiters;
            group.add(ClaimInfo.of(decodeText(claim.get(0)), decodeText(claim.get(1)), mode, age));
        }
        return LockInfo.of(name, holders, waiters);
    }

    /** Throws unless the {@code reply} of {@link Script#LAYOUT} equals {@code supportedVersion}. */
    static void requireLayout(String versionKey, String supportedVersion, Object reply) {
        if (!decodeText(reply).equals(supportedVersion)) {
            throw StoreException.permanentFailure(
                    "The Redis key %s specifies layout %s, but this release supports only layout %s. Upgrade Holdfast, or use another namespace"
                            .formatted(versionKey, decodeText(reply), supportedVersion),
                    null);
        }
    }

    /** Decodes a bulk string. */
    public static String decodeText(Object reply) {
        return new String((byte[]) reply, UTF_8);
    }
}
