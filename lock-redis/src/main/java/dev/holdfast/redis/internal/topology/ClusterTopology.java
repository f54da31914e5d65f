package dev.holdfast.redis.internal.topology;

import static dev.holdfast.redis.common.QueueProtocol.decodeText;

import dev.holdfast.redis.internal.connection.FanOut;
import dev.holdfast.redis.internal.connection.NodePool;
import dev.holdfast.redis.internal.connection.NodeRegistry;
import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.StoreException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.Supplier;
import redis.clients.jedis.HostAndPort;

/**
 * A Cluster's slot map, read with {@code CLUSTER SLOTS} from several nodes in parallel. A stale map causes a redirect,
 * never a wrong result. Jedis queries its seeds one after another, so one unresponsive node would hide a failover.
 */
public final class ClusterTopology implements Topology {
    private static final Duration REFRESH_INTERVAL = Duration.ofSeconds(5);
    private static final int NODES_PER_REFRESH = 3;

    /** {@code primaries} is keyed by each range's first slot. {@code members} includes replicas and seeds. */
    private record SlotMap(NavigableMap<Integer, HostAndPort> primaries, Set<HostAndPort> members) {}

    private final NodeRegistry nodes;
    private final Supplier<List<HostAndPort>> seeds;
    private final Executor executor;

    // Written by one refresh at a time.
    private volatile SlotMap slotMap = new SlotMap(new TreeMap<>(), Set.of());

    public ClusterTopology(NodeRegistry nodes, Supplier<List<HostAndPort>> seeds, Executor executor) {
        this.nodes = nodes;
        this.seeds = seeds;
        this.executor = executor;
    }

    @Override
    public void discover(Deadline deadline) {
        slotMap = fetchSlotMapFromAny(seeds.get(), deadline);
    }

    @Override
    public boolean refresh(Deadline deadline) {
        Set<HostAndPort> candidates = new HashSet<>(slotMap.members);
        candidates.addAll(seeds.get());
        List<HostAndPort> shuffled = new ArrayList<>(candidates);
        Collections.shuffle(shuffled);
        Set<HostAndPort> formerPrimaries = new HashSet<>(slotMap.primaries.values());
        slotMap = fetchSlotMapFromAny(shuffled.subList(0, Math.min(NODES_PER_REFRESH, shuffled.size())), deadline);
        // Fail the calls that hang on a former primary, so that they are retried on the new one.
        slotMap.primaries.values().forEach(formerPrimaries::remove);
        formerPrimaries.forEach(nodes::abortConnections);
        nodes.retainOnly(slotMap.members);
        return false;
    }

    private SlotMap fetchSlotMapFromAny(List<HostAndPort> addresses, Deadline deadline) {
        if (addresses.isEmpty()) {
            throw StoreException.transientFailure("The Jedis client knows no Redis Cluster node", null);
        }
        Map<NodePool, String> hosts = new LinkedHashMap<>();
        addresses.forEach(address -> hosts.put(nodes.getNode(address), address.getHost()));
        Function<NodePool, SlotMap> request =
                node -> fetchSlotMap(node, Objects.requireNonNull(hosts.get(node)), deadline);
        return FanOut.requireAnyReply(FanOut.callAll(executor, hosts.keySet(), request, Duration.ZERO, deadline))
                .getFirst();
    }

    /** Each row of the reply is a range's first slot, last slot, primary and replicas. */
    private SlotMap fetchSlotMap(NodePool node, String nodeHost, Deadline deadline) {
        SlotMap fetched = new SlotMap(new TreeMap<>(), new HashSet<>(seeds.get()));
        for (Object row : (List<?>) node.executeCommand(deadline, "CLUSTER", "SLOTS")) {
            List<?> range = (List<?>) row;
            List<HostAndPort> members = range.stream()
                    .skip(2)
                    .map(member -> parseAddress((List<?>) member, nodeHost))
                    .toList();
            fetched.primaries.put(((Long) range.getFirst()).intValue(), members.getFirst());
            fetched.members.addAll(members);
        }
        if (fetched.primaries.isEmpty()) {
            throw StoreException.transientFailure(node + " is in a cluster whose slots are not assigned", null);
        }
        return fetched;
    }

    /** An absent or empty host in {@code member} means {@code nodeHost}, the host of the node that replied. */
    private static HostAndPort parseAddress(List<?> member, String nodeHost) {
        String host = member.getFirst() == null ? "" : decodeText(member.getFirst());
        return new HostAndPort(host.isEmpty() ? nodeHost : host, ((Long) member.get(1)).intValue());
    }

    /** Routes an unassigned slot to an adjacent range's primary, which replies with an error. */
    @Override
    public NodePool getNode(int slot) {
        NavigableMap<Integer, HostAndPort> primaries = slotMap.primaries;
        Map.Entry<Integer, HostAndPort> range = primaries.floorEntry(slot);
        return nodes.getNode((range != null ? range : primaries.firstEntry()).getValue());
    }

    @Override
    public NodePool getRedirectTarget(HostAndPort target) {
        return nodes.getNode(
                target.getHost().isEmpty()
                        ? new HostAndPort(seeds.get().getFirst().getHost(), target.getPort())
                        : target);
    }

    @Override
    public Duration getRefreshInterval() {
        return REFRESH_INTERVAL;
    }

    @Override
    public void close() {
        nodes.close();
    }
}
