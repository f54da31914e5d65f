package dev.holdfast.redis.internal;

import static dev.holdfast.spi.SharedLogger.LOGGER;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.redis.common.ConnectionPolicy;
import dev.holdfast.redis.common.ScriptCall;
import dev.holdfast.redis.common.ServerErrors;
import dev.holdfast.redis.common.Transport;
import dev.holdfast.redis.internal.connection.FanOut;
import dev.holdfast.redis.internal.connection.NodePool;
import dev.holdfast.redis.internal.topology.Topology;
import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.PeriodicTask;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.spi.StoreException;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.Connection;
import redis.clients.jedis.Protocol.Command;
import redis.clients.jedis.exceptions.JedisAskDataException;
import redis.clients.jedis.exceptions.JedisDataException;
import redis.clients.jedis.exceptions.JedisException;
import redis.clients.jedis.exceptions.JedisNoScriptException;
import redis.clients.jedis.exceptions.JedisRedirectionException;
import redis.clients.jedis.util.JedisClusterCRC16;

/**
 * Routes each script call to the node that owns its slot.
 *
 * <p>A call is resent only after a reply which proves that it did not run: {@code NOSCRIPT}, a redirect, {@code
 * TRYAGAIN} or a not-primary error. Jedis's executors also resend after a connection error, when the first copy of a
 * claim may still arrive, so they are not used.
 *
 * <p>{@code WAIT} is sent on the connection that ran the script, before that returns to the pool.
 */
final class JedisTransport implements Transport {
    private static final int MAX_REDIRECTS = 4;
    private static final Duration MIGRATION_RETRY_DELAY = Duration.ofMillis(10);
    private static final Duration MIN_REFRESH_INTERVAL = Duration.ofMillis(100);

    private final StoreContext context;
    private final Topology topology;

    private final List<Integer> slots;
    private final int requiredReplicaAcks;
    private final AtomicLong primaryChangeCount = new AtomicLong();

    /** Null until {@link #startRefreshing}. */
    private volatile @Nullable PeriodicTask refresher;

    /** A node's reply to one call. {@code value} may be an exception. */
    private record NodeReply(
            NodePool node, Object value, @Nullable StoreException replicationFailure) {}

    /** {@code slots} are those that can contain locks. */
    JedisTransport(StoreContext context, Topology topology, List<Integer> slots, int requiredReplicaAcks) {
        this.context = context;
        this.topology = topology;

        this.slots = slots;
        this.requiredReplicaAcks = requiredReplicaAcks;
    }

    void startRefreshing() {
        refresher = PeriodicTask.start(context, "redis-topology", topology.getRefreshInterval(), this::refresh);
    }

    private void refresh() {
        try {
            if (topology.refresh(context.deadline())) {
                primaryChangeCount.incrementAndGet();
            }
        } catch (StoreException | JedisException e) {
            LOGGER.log(Level.DEBUG, "Could not refresh the Redis topology", e);
        }
        // Limits the refresh rate, however many calls are failing.
        LockSupport.parkNanos(MIN_REFRESH_INTERVAL.toNanos());
    }

    /** Schedules a topology refresh after a failure or a redirect. It does not block. */
    void requestRefresh() {
        PeriodicTask task = refresher;
        if (task != null) {
            task.runSoon();
        }
    }

    /** Returns a counter that is incremented whenever an open connection may lead to a former primary. */
    long getPrimaryChangeCount() {
        return primaryChangeCount.get();
    }

    NodePool getNode(int slot) {
        return topology.getNode(slot);
    }

    @Override
    public List<NodePool> getPrimaries() {
        return slots.stream().map(topology::getNode).distinct().toList();
    }

    @Override
    public int getSlot(String key) {
        return JedisClusterCRC16.getSlot(encodeUtf8(key));
    }

    @Override
    public int getRequiredReplicaAcks() {
        return requiredReplicaAcks;
    }

    @Override
    public boolean requiresReplicaAcks() {
        return requiredReplicaAcks > 0 || topology.getRequiredReplicaAcks() > 0;
    }

    /** Retries until {@code deadline} while the slot is being migrated. */
    @Override
    public Reply run(ScriptCall call, Deadline deadline) {
        while (true) {
            NodeReply reply =
                    send(getNode(call.slot()), List.of(call), deadline).getFirst();
            if (!isSlotMigrating(reply.value) || deadline.left().compareTo(MIGRATION_RETRY_DELAY.multipliedBy(2)) < 0) {
                return toReplyOrThrow(reply);
            }
            deadline.pause(MIGRATION_RETRY_DELAY);
        }
    }

    /** Resends {@code calls} once, on a new connection, if {@code node} is not the primary. Then follows redirects. */
    private List<NodeReply> send(NodePool node, List<ScriptCall> calls, Deadline deadline) {
        List<NodeReply> replies = sendOnce(node, calls, false, deadline);
        if (isNotPrimary(replies.getFirst().value) && replies.stream().allMatch(reply -> isNotPrimary(reply.value))) {
            replies = sendOnce(node, calls, false, deadline);
        }
        for (int i = 0; i < calls.size(); i++) {
            replies.set(i, followRedirects(calls.get(i), replies.get(i), deadline));
        }
        return replies;
    }

    @Override
    public List<Supplier<Reply>> runAll(List<ScriptCall> calls, Duration gracePeriod, Deadline deadline) {
        Map<NodePool, List<Integer>> indexes = new LinkedHashMap<>();
        for (int index = 0; index < calls.size(); index++) {
            indexes.computeIfAbsent(getNode(calls.get(index).slot()), _ -> new ArrayList<>())
                    .add(index);
        }
        Function<NodePool, List<NodeReply>> sendToNode = node -> send(
                node,
                indexes.getOrDefault(node, List.of()).stream().map(calls::get).toList(),
                deadline);
        var nodeOutcomes = FanOut.callAll(context.executor(), indexes.keySet(), sendToNode, gracePeriod, deadline)
                .iterator();
        Map<Integer, Supplier<Reply>> outcomes = new TreeMap<>();
        for (List<Integer> nodeIndexes : indexes.values()) {
            Supplier<List<NodeReply>> nodeOutcome = nodeOutcomes.next();
            IntStream.range(0, nodeIndexes.size())
                    .forEach(i -> outcomes.put(
                            nodeIndexes.get(i),
                            () -> toReplyOrThrow(nodeOutcome.get().get(i))));
        }
        return List.copyOf(outcomes.values());
    }

    /** Returns a target's failure as the reply, so that the other calls of a batch still succeed. */
    private NodeReply followRedirects(ScriptCall call, NodeReply first, Deadline deadline) {
        NodeReply reply = first;
        for (int redirectCount = 0;
                redirectCount < MAX_REDIRECTS && reply.value instanceof JedisRedirectionException redirect;
                redirectCount++) {
            boolean asking = redirect instanceof JedisAskDataException;
            if (!asking) {
                requestRefresh();
            }
            try {
                reply = sendOnce(topology.getRedirectTarget(redirect.getTargetNode()), List.of(call), asking, deadline)
                        .getFirst();
            } catch (StoreException e) {
                return new NodeReply(reply.node, e, null);
            }
        }
        return reply;
    }

    private Reply toReplyOrThrow(NodeReply reply) {
        if (reply.value instanceof StoreException failure) {
            throw failure;
        }
        if (reply.value instanceof JedisDataException error) {
            requestRefresh();
            throw ServerErrors.classify(reply.node.toString(), String.valueOf(error.getMessage()));
        }
        return new Reply(reply.value, reply.replicationFailure);
    }

    private List<NodeReply> sendOnce(NodePool node, List<ScriptCall> calls, boolean asking, Deadline deadline) {
        try {
            return node.withConnection(deadline, connection -> {
                List<Object> values = evalScripts(connection, calls, asking);
                boolean needsAcks = false;
                boolean notPrimary = false;
                for (int i = 0; i < calls.size(); i++) {
                    needsAcks |= calls.get(i).needsReplicaAcks(values.get(i));
                    notPrimary |= isNotPrimary(values.get(i));
                }
                StoreException replicationFailure =
                        needsAcks && requiresReplicaAcks() ? awaitReplicaAcks(node, connection, deadline) : null;
                if (notPrimary) {
                    primaryChangeCount.incrementAndGet();
                    connection.setBroken();
                }
                List<NodeReply> replies = new ArrayList<>(values.size());
                values.forEach(value -> replies.add(new NodeReply(node, value, replicationFailure)));
                return replies;
            });
        } catch (StoreException e) {
            requestRefresh();
            throw e;
        }
    }

    /** Sends {@code EVALSHA}, then {@code EVAL} for the scripts that the server has not cached. */
    private static List<Object> evalScripts(Connection connection, List<ScriptCall> calls, boolean asking) {
        List<Object> values = sendPipeline(connection, Command.EVALSHA, calls, asking);
        List<ScriptCall> uncachedCalls = new ArrayList<>();
        for (int i = 0; i < values.size(); i++) {
            if (values.get(i) instanceof JedisNoScriptException) {
                uncachedCalls.add(calls.get(i));
            }
        }
        if (!uncachedCalls.isEmpty()) {
            Iterator<Object> evalReplies = sendPipeline(connection, Command.EVAL, uncachedCalls, asking)
                    .iterator();
            values.replaceAll(value -> value instanceof JedisNoScriptException ? evalReplies.next() : value);
        }
        return values;
    }

    /** {@code ASKING} applies only to the next command, so {@code asking} requires a single call. */
    private static List<Object> sendPipeline(
            Connection connection, Command eval, List<ScriptCall> calls, boolean asking) {
        if (asking) {
            connection.sendCommand(Command.ASKING);
        }
        for (ScriptCall call : calls) {
            CommandArguments arguments = new CommandArguments(eval)
                    .add(encodeUtf8(
                            eval == Command.EVAL
                                    ? call.script().source()
                                    : call.script().sha1()))
                    .add(call.keys().size());
            call.keys().forEach(key -> arguments.add(encodeUtf8(key)));
            call.arguments().forEach(argument -> arguments.add(encodeUtf8(argument)));
            connection.sendCommand(arguments);
        }
        return asking ? connection.getMany(2).subList(1, 2) : connection.getMany(calls.size());
    }

    /** Encodes explicitly, because an application can change the character set that Jedis uses. */
    private static byte[] encodeUtf8(String text) {
        return text.getBytes(UTF_8);
    }

    /** Sends {@code WAIT} on {@code connection}, and returns a failure if too few replicas acknowledge its writes. */
    private @Nullable StoreException awaitReplicaAcks(NodePool node, Connection connection, Deadline deadline) {
        int requiredAcks = Math.max(requiredReplicaAcks, topology.getRequiredReplicaAcks());
        int timeoutMillis = deadline.halfway().millisLeft(); // Leaves time to withdraw the claim.
        Object reply = NodePool.sendCommand(
                connection, "WAIT", Integer.toString(requiredAcks), Integer.toString(timeoutMillis));
        if (reply instanceof JedisDataException error) {
            StoreException failure = ServerErrors.classify(node.toString(), String.valueOf(error.getMessage()));
            // Without the option replicas, the ACL need not allow WAIT.
            return requiredReplicaAcks > 0 || failure.isTransient() ? failure : null;
        }
        String detail = requiredAcks > requiredReplicaAcks
                ? ", and no majority of the sentinels confirms that it is the primary"
                : "";
        return ConnectionPolicy.checkReplicaAcks(node.toString(), (Long) reply, requiredAcks, timeoutMillis, detail)
                .orElse(null);
    }

    private static boolean isNotPrimary(Object value) {
        return value instanceof JedisDataException error
                && ServerErrors.isNotPrimary(String.valueOf(error.getMessage()));
    }

    private static boolean isSlotMigrating(Object value) {
        return value instanceof JedisRedirectionException
                || (value instanceof JedisDataException error
                        && String.valueOf(error.getMessage()).startsWith("TRYAGAIN"));
    }

    void close() {
        PeriodicTask task = refresher;
        if (task != null) {
            task.close();
        }
        topology.close();
    }
}
