package dev.holdfast.redis.common;

import dev.holdfast.spi.StoreException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** The intervals and failures that both backends use to supervise their connections. */
public final class ConnectionPolicy {
    /** How often a subscription's connection is checked. */
    public static final Duration HEARTBEAT_INTERVAL = Duration.ofSeconds(1);

    /** The delay before subscribing again after the server's ACL denied a channel. */
    public static final Duration DENIED_SUBSCRIPTION_DELAY = Duration.ofMinutes(1);

    private static final Duration MIN_ADDRESS_CHECK_INTERVAL = Duration.ofSeconds(1);

    private ConnectionPolicy() {}

    /**
     * Returns how often to check that an address still leads to the same server. After a failover, the new primary's
     * copy of a hold may have only two thirds of {@code lease} left, and a check and a renewal must both fit in that.
     */
    public static Duration getAddressCheckInterval(Duration lease) {
        return Collections.max(List.of(lease.dividedBy(6), MIN_ADDRESS_CHECK_INTERVAL));
    }

    /** Returns the {@code run_id} in a reply to {@code INFO server}, or empty if {@code reply} is an error. */
    public static Optional<String> parseRunId(Object reply) {
        return reply instanceof byte[] info
                ? new InfoReply("", QueueProtocol.decodeText(info)).findField("run_id")
                : Optional.empty();
    }

    /**
     * Returns a failure if {@code WAIT} reported fewer than {@code requiredAcks} acknowledgements.
     *
     * @param detail is appended to the message
     */
    public static Optional<StoreException> checkReplicaAcks(
            String server, long acks, int requiredAcks, long timeoutMillis, String detail) {
        return acks >= requiredAcks
                ? Optional.empty()
                : Optional.of(StoreException.transientFailure(
                        "Only %d of the %d required replicas of %s acknowledged the write within %d ms%s"
                                .formatted(acks, requiredAcks, server, timeoutMillis, detail),
                        null));
    }
}
