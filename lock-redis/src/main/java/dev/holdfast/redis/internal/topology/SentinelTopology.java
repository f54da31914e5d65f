package dev.holdfast.redis.internal.topology;

import dev.holdfast.redis.common.QueueProtocol;
import dev.holdfast.redis.internal.connection.FanOut;
import dev.holdfast.redis.internal.connection.NodePool;
import dev.holdfast.redis.internal.connection.NodeRegistry;
import dev.holdfast.spi.Deadline;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.HostAndPort;

/**
 * Follows the primary that the sentinels report. They are polled every second, because a replaced primary may keep
 * serving. Jedis trusts the first sentinel that replies, even one that missed a failover, so two clients could lock on
 * different servers.
 *
 * <p>The accepted epoch decreases only if a majority of the sentinels reports the lower one.
 *
 * <p>Without a recent majority for the accepted primary, every replica must acknowledge a grant, which proves that none
 * has been promoted.
 */
public final class SentinelTopology implements Topology {
    private static final Duration REFRESH_INTERVAL = Duration.ofSeconds(1);
    private static final Duration GRACE_PERIOD = Duration.ofMillis(250);
    private static final Duration REPORT_LIFETIME = Duration.ofSeconds(4);

    /** One sentinel's reply. Each failover increments {@code epoch}. */
    private record SentinelReport(long epoch, HostAndPort primary, int replicaCount, Deadline expiry) {}

    private final NodeRegistry sentinelNodes;
    private final List<NodePool> sentinels;
    private final String primaryName;
    private final NodeRegistry dataNodes;
    private final Executor executor;

    /** Each sentinel's latest report, including those that arrived after their refresh had returned. */
    private final Map<NodePool, SentinelReport> latestReports = new ConcurrentHashMap<>();

    // Written by one refresh at a time.
    private volatile @Nullable SentinelReport acceptedReport;
    private volatile Deadline majorityExpiry = Deadline.in(Duration.ZERO);

    public SentinelTopology(
            NodeRegistry sentinelNodes,
            List<HostAndPort> hosts,
            String primaryName,
            NodeRegistry dataNodes,
            Executor executor) {
        this.sentinelNodes = sentinelNodes;
        this.sentinels = hosts.stream().map(sentinelNodes::getNode).toList();
        this.primaryName = primaryName;
        this.dataNodes = dataNodes;
        this.executor = executor;
    }

    @Override
    public void discover(Deadline deadline) {
        refresh(deadline);
    }

    @Override
    public boolean refresh(Deadline deadline) {
        List<SentinelReport> reports = FanOut.requireAnyReply(FanOut.callAll(
                executor, sentinels, sentinel -> fetchReport(sentinel, deadline), GRACE_PERIOD, deadline));
        SentinelReport newest = Collections.max(reports, Comparator.comparingLong(SentinelReport::epoch));
        SentinelReport previous = acceptedReport;
        int half = sentinels.size() / 2;
        // A lower epoch means that the sentinel missed a failover or, if a majority agrees, that the sentinels were
        // reconfigured.
        if (previous == null
                || newest.epoch >= previous.epoch
                || getAgreeingExpiries(reports, newest).size() > half) {
            List<Deadline> agreeingExpiries = getAgreeingExpiries(latestReports.values(), newest);
            majorityExpiry = agreeingExpiries.size() > half ? agreeingExpiries.get(half) : Deadline.in(Duration.ZERO);
            acceptedReport = newest;
            dataNodes.retainOnly(Set.of(newest.primary));
        }
        return false;
    }

    /** Returns the expiry of each report that agrees with {@code reference}, latest first. */
    private static List<Deadline> getAgreeingExpiries(
            Collection<SentinelReport> latestReports, SentinelReport reference) {
        return latestReports.stream()
                .filter(report -> report.epoch == reference.epoch && report.primary.equals(reference.primary))
                .map(report -> Map.entry(report.expiry.left(), report.expiry))
                .sorted(Map.Entry.comparingByKey(Comparator.reverseOrder()))
                .map(Map.Entry::getValue)
                .toList();
    }

    /** Reads the address last: during a failover, {@code MASTER} returns the new epoch with the old address. */
    private SentinelReport fetchReport(NodePool sentinel, Deadline deadline) {
        Deadline expiry = Deadline.in(REPORT_LIFETIME);
        List<String> state = decodeList(sentinel.executeCommand(deadline, "SENTINEL", "MASTER", primaryName));
        List<String> address =
                decodeList(sentinel.executeCommand(deadline, "SENTINEL", "GET-MASTER-ADDR-BY-NAME", primaryName));
        SentinelReport report = new SentinelReport(
                Long.parseLong(state.get(state.lastIndexOf("config-epoch") + 1)),
                new HostAndPort(address.get(0), Integer.parseInt(address.get(1))),
                Integer.parseInt(state.get(state.lastIndexOf("num-slaves") + 1)),
                expiry);
        latestReports.put(sentinel, report);
        return report;
    }

    private static List<String> decodeList(Object reply) {
        return ((List<?>) reply).stream().map(QueueProtocol::decodeText).toList();
    }

    @Override
    public NodePool getNode(int slot) {
        return dataNodes.getNode(Objects.requireNonNull(acceptedReport).primary);
    }

    /** An unreachable majority may be promoting a replica, unless all replicas still acknowledge this primary. */
    @Override
    public int getRequiredReplicaAcks() {
        return majorityExpiry.hasPassed() ? Objects.requireNonNull(acceptedReport).replicaCount : 0;
    }

    @Override
    public Duration getRefreshInterval() {
        return REFRESH_INTERVAL;
    }

    @Override
    public void close() {
        sentinelNodes.close();
        dataNodes.close();
    }
}
