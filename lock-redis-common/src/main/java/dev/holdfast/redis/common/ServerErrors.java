package dev.holdfast.redis.common;

import dev.holdfast.spi.StoreException;
import java.util.regex.Pattern;

/** Classifies a server's error replies as transient or permanent. */
public final class ServerErrors {
    private static final Pattern ALWAYS_PERMANENT =
            Pattern.compile("^(NOAUTH|WRONGPASS|NOPERM|DENIED|WRONGTYPE|CROSSSLOT)\\b");

    // Not anchored, because Redis 6.2 wraps the error of a script's command in an error of its own.
    private static final Pattern TRANSIENT = Pattern.compile(
            "\\b(OOM|READONLY|LOADING|BUSY|MISCONF|NOREPLICAS|MASTERDOWN|CLUSTERDOWN|TRYAGAIN)\\b|non local key|cluster is down");

    // UNBLOCKED ends a WAIT on a server that was demoted. NOREPLICAS comes from a partitioned primary.
    private static final Pattern NOT_PRIMARY = Pattern.compile(
            "\\b(READONLY|MASTERDOWN|LOADING|NOREPLICAS|UNBLOCKED|REDIRECT)\\b|WAIT cannot be used with");

    private static final Pattern MISCONFIGURED = Pattern.compile(
            "^ERR .*(unknown command|script|AUTH|password|DB index|SELECT|cluster support disabled|No such master|Locks need)");

    private ServerErrors() {}

    /**
     * Tells whether {@code error} means that the server may not be the primary. Its address may now lead to another
     * server, so the client must reconnect.
     */
    public static boolean isNotPrimary(String error) {
        return NOT_PRIMARY.matcher(error).find();
    }

    /**
     * Converts {@code error} to a failure, which is transient if the error is unknown. The failure omits the cause and
     * the arguments of an unknown command, because they may contain a password.
     *
     * @param server a description for messages, such as {@code Redis at localhost:6379}
     */
    public static StoreException classify(String server, String error) {
        String message = server + " answered: " + error.replaceFirst("(?s),? with args beginning with.*", "");
        boolean permanent = ALWAYS_PERMANENT.matcher(error).find()
                || (MISCONFIGURED.matcher(error).find()
                        && !TRANSIENT.matcher(error).find());
        return permanent
                ? StoreException.permanentFailure(message, null)
                : StoreException.transientFailure(message, null);
    }
}
