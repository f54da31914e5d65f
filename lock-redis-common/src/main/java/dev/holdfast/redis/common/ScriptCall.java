package dev.holdfast.redis.common;

import java.util.List;

/**
 * One invocation of a script. The script's first lines name its {@code keys} and {@code arguments}.
 *
 * @param slot the Cluster slot of all {@code keys}
 */
public record ScriptCall(Script script, int slot, List<String> keys, List<String> arguments, AckPolicy ackPolicy) {

    /** Which replies need the replicas' acknowledgement, on a client that waits for replicas. */
    public enum AckPolicy {
        NEVER,
        /** A token, or a list that contains one. */
        IF_HELD,
        ALWAYS
    }

    /** Tells whether {@code reply}, which may be an error, needs the replicas' acknowledgement. */
    public boolean needsReplicaAcks(Object reply) {
        return switch (ackPolicy) {
            case NEVER -> false;
            case IF_HELD ->
                reply instanceof List<?> results ? results.stream().anyMatch(ScriptCall::isToken) : isToken(reply);
            case ALWAYS -> !(reply instanceof Exception);
        };
    }

    private static boolean isToken(Object result) {
        return result instanceof Long number && number > 0;
    }
}
