package dev.holdfast.redisson.internal.transport;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import dev.holdfast.redis.common.ConnectionPolicy;
import dev.holdfast.redis.common.ScriptCall;
import dev.holdfast.redis.common.ServerErrors;
import dev.holdfast.redis.common.Transport;
import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.PeriodicTask;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.spi.StoreException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.redisson.RedissonKeys;
import org.redisson.api.RedissonClient;
import org.redisson.client.RedisAskException;
import org.redisson.client.RedisClient;
import org.redisson.client.RedisException;
import org.redisson.client.RedisNoScriptException;
import org.redisson.client.RedisRedirectException;
import org.redisson.config.NameMapper;
import org.redisson.connection.CRC16;
import org.redisson.connection.ConnectionManager;
import org.redisson.connection.MasterSlaveEntry;
import org.redisson.connection.SentinelConnectionManager;

/**
 * Routes each script call to the primary that Redisson reports for its slot. Redisson's executor is not used: it cannot
 * drop a connection that is silent or leads to a replica, nor send {@code WAIT} only after a grant.
 *
 * <p>A call is resent only after a reply which proves that it did not run: {@code NOSCRIPT}, a redirect or a
 * not-primary error.
 */
public final class RedissonTransport implements Transport {
    public static final int SLOT_COUNT = 16_384;

    private static final int MAX_RESENDS = 2;
    private static final Duration CHECK_INTERVAL = Duration.ofSeconds(1);

    private final ConnectionManager manager;
    private final StoreContext context;
    private final ReplicaAckPolicy ackPolicy;
    private final Map<RedisClient, RedissonNode> nodes = new ConcurrentHashMap<>();
    private final @Nullable SentinelMonitor sentinelMonitor;
    private final boolean cluster;
    private final PeriodicTask maintenanceTask;

    /** Guarded by this object's monitor. */
    private Deadline nextAddressCheck;

    private volatile boolean closed;

    public RedissonTransport(RedissonClient redisson, ReplicaAckPolicy ackPolicy, StoreContext context) {
        this.context = context;
        this.ackPolicy = ackPolicy;
        manager = getConnectionManager(redisson);
        manager.getEntrySet(); // A lazy client connects here, so that no later call blocks.
        sentinelMonitor = manager instanceof SentinelConnectionManager sentinel
                ? new SentinelMonitor(
                        sentinel, redisson.getConfig().useSentinelServers().getMasterName(), this, ackPolicy, context)
                : null;
        cluster = redisson.getConfig().isClusterConfig();
        nextAddressCheck = newAddressCheckDeadline();
        maintenanceTask = PeriodicTask.start(context, "redisson-connections", CHECK_INTERVAL, this::checkNodes);
    }

    private static ConnectionManager getConnectionManager(RedissonClient redisson) {
        return ((RedissonKeys) redisson.getKeys()).getCommandExecutor().getConnectionManager();
    }

    /** Returns the mapper of native locks. {@code Config.getNameMapper} misses one set on the server configuration. */
    public static NameMapper getNameMapper(RedissonClient redisson) {
        return getConnectionManager(redisson).getServiceManager().getNameMapper();
    }

    /** Closes drained connections, and checks for a change of primary that Redisson would miss. */
    public synchronized void checkNodes() {
        nodes.values().removeIf(RedissonNode::closeDrainedConnections);
        if (context.adminOnly() || cluster || isShutDown()) {
            return;
        }
        if (sentinelMonitor != null) {
            sentinelMonitor.check(context.deadline().within(CHECK_INTERVAL));
        } else if (nextAddressCheck.hasPassed()) {
            nextAddressCheck = newAddressCheckDeadline();
            getPrimary(0).invalidateIfServerChanged(context.deadline());
        }
    }

    private Deadline newAddressCheckDeadline() {
        return Deadline.in(ConnectionPolicy.getAddressCheckInterval(context.lease()));
    }

    /** Tells whether the Redisson client has been shut down. */
    boolean isShutDown() {
        return manager.getServiceManager().isShuttingDown();
    }

    RedissonNode getNode(RedisClient client) {
        RedissonNode node = nodes.computeIfAbsent(client, _ -> new RedissonNode(client, context, ackPolicy));
        if (closed) {
            node.close();
        }
        return node;
    }

    RedissonNode getPrimary(int slot) {
        if (isShutDown()) {
            throw StoreException.permanentFailure("The Redisson client is shut down", null);
        }
        MasterSlaveEntry entry = manager.getWriteEntry(slot);
        if (entry == null) {
            throw StoreException.notSent("Redisson has no primary for Cluster slot " + slot, null);
        }
        return getNode(entry.getClient());
    }

    /** Describes the shard that owns {@code slot}, without I/O. Returns an empty string without Cluster. */
    public String getShardName(IntSupplier slot) {
        MasterSlaveEntry entry = cluster ? manager.getWriteEntry(slot.getAsInt()) : null;
        return entry == null ? "" : getNode(entry.getClient()).toString();
    }

    /** Tells whether native waiters subscribe to sharded channels, as they do on a Cluster that supports them. */
    public boolean usesShardedChannels() {
        return manager.getSubscribeService().isShardingSupported();
    }

    @Override
    public Reply run(ScriptCall call, Deadline deadline) {
        RedissonNode primary = getPrimary(call.slot());
        return RedissonErrors.getResultOrThrow(
                send(call, primary, false, MAX_RESENDS, deadline), deadline, primary.toString(), context);
    }

    @Override
    public List<Supplier<Reply>> runAll(List<ScriptCall> calls, Duration gracePeriod, Deadline deadline) {
        Deadline graceDeadline = deadline.within(gracePeriod);
        List<Supplier<Reply>> outcomes = new ArrayList<>();
        List<CompletableFuture<Reply>> replies = new ArrayList<>();
        for (ScriptCall call : calls) {
            try {
                RedissonNode primary = getPrimary(call.slot());
                CompletableFuture<Reply> reply = send(call, primary, false, MAX_RESENDS, deadline);
                replies.add(reply);
                outcomes.add(() -> RedissonErrors.getResultOrThrow(
                        reply, Deadline.in(Duration.ZERO), primary.toString(), context));
            } catch (StoreException e) {
                outcomes.add(() -> {
                    throw e;
                });
            }
        }
        CompletableFuture<Void> allDone = CompletableFuture.allOf(replies.toArray(CompletableFuture<?>[]::new));
        if (!(cluster ? graceDeadline : deadline).await(allDone)
                && replies.stream().noneMatch(CompletableFuture::isDone)) {
            deadline.await(allDone);
        }
        return outcomes;
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    void sendAndForget(ScriptCall call) {
        send(call, getPrimary(call.slot()), false, 0, context.deadline());
    }

    private CompletableFuture<Reply> send(
            ScriptCall call, RedissonNode node, boolean asking, int remainingResends, Deadline deadline) {
        RedissonNode.CommandChannel channel = node.getCommandChannel();
        SharedConnection<?> connection = channel.connection();
        long sentNanos = System.nanoTime();
        return connection
                .send(
                        deadline,
                        asking,
                        "EVALSHA",
                        buildEvalArguments(call.script().sha1(), call))
                .exceptionallyCompose(failure -> RedissonErrors.getRootCause(failure) instanceof RedisNoScriptException
                        ? connection.send(
                                deadline,
                                asking,
                                "EVAL",
                                buildEvalArguments(call.script().source(), call))
                        : failedFuture(failure))
                // Only renewals and raises, which return lists, poll the sentinels. It would slow a claim too much.
                .thenCompose(value -> sentinelMonitor != null && value instanceof List && call.needsReplicaAcks(value)
                        ? sentinelMonitor.refreshPolicySince(sentNanos).thenApply(_ -> value)
                        : completedFuture(value))
                // A replication failure is part of the Reply, so any failure below occurred before the script wrote.
                .thenCompose(value -> requiresReplicaAcks() && call.needsReplicaAcks(value)
                        ? channel.ackWaiter()
                                .awaitAcks()
                                .thenApply(replicationFailure -> new Reply(value, replicationFailure.orElse(null)))
                        : completedFuture(new Reply(value, null)))
                .exceptionallyCompose(failure -> {
                    Throwable cause = RedissonErrors.getRootCause(failure);
                    if (cause instanceof RedisRedirectException redirect && remainingResends > 0) {
                        return resolveRedirectTarget(redirect)
                                .thenCompose(target -> send(
                                        call,
                                        target,
                                        redirect instanceof RedisAskException,
                                        remainingResends - 1,
                                        deadline));
                    }
                    if (cause instanceof RedisException
                            && ServerErrors.isNotPrimary(RedissonErrors.getSafeMessage(cause))) {
                        if (remainingResends > 0) {
                            return node.invalidateForResend(connection, deadline)
                                    .thenCompose(retired -> retired
                                            ? send(call, getPrimary(call.slot()), false, 0, deadline)
                                            : failedFuture(failure));
                        }
                        node.invalidateConnections(connection);
                    }
                    return failedFuture(failure);
                });
    }

    private CompletableFuture<RedissonNode> resolveRedirectTarget(RedisRedirectException redirect) {
        return manager.getServiceManager().resolveIP(redirect.getUrl()).thenApply(address -> {
            MasterSlaveEntry shard = manager.getEntry(address);
            if (shard == null) {
                throw StoreException.transientFailure(
                        "Redisson has not yet discovered the Cluster node " + address.getHost() + ":"
                                + address.getPort(),
                        null);
            }
            // After a failover, Redisson may still know the new primary as a replica.
            return getNode((shard.hasSlave(address) ? shard.getEntry(address) : shard.getEntry()).getClient());
        });
    }

    private static Object[] buildEvalArguments(String script, ScriptCall call) {
        List<Object> arguments =
                new ArrayList<>(2 + call.keys().size() + call.arguments().size());
        arguments.add(script);
        arguments.add(call.keys().size());
        arguments.addAll(call.keys());
        arguments.addAll(call.arguments());
        return arguments.toArray();
    }

    @Override
    public List<RedissonNode> getPrimaries() {
        return manager.getEntrySet().stream()
                .map(entry -> getNode(entry.getClient()))
                .toList();
    }

    @Override
    public int getSlot(String key) {
        return computeSlot(key);
    }

    /** Applies the server's hash tag rule. Redisson's differs if a closing brace precedes the opening one. */
    public static int computeSlot(String key) {
        int open = key.indexOf('{');
        int close = key.indexOf('}', open + 1);
        String hashed = open >= 0 && close > open + 1 ? key.substring(open + 1, close) : key;
        return CRC16.crc16(hashed.getBytes(UTF_8)) % SLOT_COUNT;
    }

    @Override
    public int getRequiredReplicaAcks() {
        return ackPolicy.getNormalAcks();
    }

    @Override
    public boolean requiresReplicaAcks() {
        return ackPolicy.getNormalAcks() > 0 || ackPolicy.getRequiredAcks() > 0;
    }

    public void close() {
        closed = true;
        maintenanceTask.close();
        nodes.values().forEach(RedissonNode::close);
    }
}
