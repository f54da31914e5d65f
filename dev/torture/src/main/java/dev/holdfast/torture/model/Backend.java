package dev.holdfast.torture.model;

/** The lock backend that a client uses. */
public enum Backend {
    REDIS,
    REDISSON,
    ZOOKEEPER,
    MYSQL_OPTIMISTIC,
    MYSQL_PESSIMISTIC,
    POSTGRESQL,
    /** Gives each client a separate in-memory store. */
    NO_EXCLUSION,
    /** Redis, but each renewal reports the claim as gone. Only the survival check can detect that. */
    LOSES_HOLDS,
    /** Redis, but each mark is raised to the next slot, which then counts as done without a run. */
    INFLATES_MARKS;

    public static final String BROKEN_URL_PREFIX = "broken-";

    boolean isOnRedis() {
        return this == REDIS || this == REDISSON;
    }

    /** Converts a test server's URL to this backend's URL. */
    String buildUrl(String serverUrl) {
        return switch (this) {
            case REDIS, ZOOKEEPER, POSTGRESQL -> serverUrl;
            case REDISSON -> serverUrl.replaceFirst("^redis", "redisson");
            case MYSQL_OPTIMISTIC -> serverUrl + "&locking=optimistic";
            case MYSQL_PESSIMISTIC -> serverUrl + "&locking=pessimistic";
            case NO_EXCLUSION -> "memory:";
            case LOSES_HOLDS, INFLATES_MARKS -> BROKEN_URL_PREFIX + name() + ":" + serverUrl;
        };
    }
}
