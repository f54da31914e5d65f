package dev.holdfast.zookeeper.internal;

import static dev.holdfast.spi.SharedLogger.LOGGER;

import dev.holdfast.LockInfo;
import dev.holdfast.LockMode;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Marks;
import dev.holdfast.spi.ReleaseStatus;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.spi.StoreException;
import dev.holdfast.zookeeper.internal.layout.AclPolicy;
import dev.holdfast.zookeeper.internal.layout.ClaimData;
import dev.holdfast.zookeeper.internal.layout.ParentNodes;
import dev.holdfast.zookeeper.internal.layout.ZooKeeperLayout;
import dev.holdfast.zookeeper.internal.marks.ZooKeeperMarks;
import dev.holdfast.zookeeper.internal.queue.ClaimBatch;
import dev.holdfast.zookeeper.internal.queue.ClaimNode;
import dev.holdfast.zookeeper.internal.queue.ClaimNodeRegistry;
import dev.holdfast.zookeeper.internal.queue.ContainerSweeper;
import dev.holdfast.zookeeper.internal.queue.OrphanCleaner;
import dev.holdfast.zookeeper.internal.queue.RenewalBatch;
import dev.holdfast.zookeeper.internal.queue.WaiterUpdater;
import dev.holdfast.zookeeper.internal.session.InitialConnection;
import dev.holdfast.zookeeper.internal.session.Reply;
import dev.holdfast.zookeeper.internal.session.Session;
import dev.holdfast.zookeeper.internal.session.SessionManager;
import dev.holdfast.zookeeper.internal.session.SessionOperation;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.curator.framework.CuratorFramework;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.ZooDefs.Ids;
import org.jspecify.annotations.Nullable;

/**
 * Implements the claim queue with one ephemeral sequential node per claim. A claim has no lease of its own: it lives
 * as long as its session.
 *
 * <p>Invariants:
 *
 * <ul>
 *   <li>A claim is reported as held or waiting only in the session that created its node.
 *   <li>Each such status follows a request that passed through the leader and a quorum: the create, or a renewal's
 *       check.
 *   <li>Each operation sends asynchronous requests, and awaits them within one {@link SessionOperation}'s deadline.
 * </ul>
 */
final class ZooKeeperStore implements LockStore {

    private final ZooKeeperLayout layout;
    private final StoreContext context;
    private final ClaimNodeRegistry claims = new ClaimNodeRegistry();
    private final OrphanCleaner orphans = new OrphanCleaner();
    private final ContainerSweeper sweeper = new ContainerSweeper();
    private final SessionManager sessions;
    private final ParentNodes parentNodes;
    private final ClaimBatch.Dependencies batchDependencies;
    private final WaiterUpdater waiters;
    private final ConfigurationCheck configurationCheck;
    private final Marks marks;

    /** @param owned whether closing the store closes Curator */
    ZooKeeperStore(
            CuratorFramework curator,
            boolean owned,
            ZooKeeperLayout layout,
            AclPolicy aclPolicy,
            StoreContext context) {
        this.layout = layout;
        this.context = context;
        sessions = new SessionManager(curator, owned, context, new ClaimWorkload(claims, orphans));
        parentNodes = new ParentNodes(layout, aclPolicy);
        waiters = new WaiterUpdater(context);
        batchDependencies =
                new ClaimBatch.Dependencies(layout, aclPolicy, parentNodes, claims, orphans, sweeper, waiters);
        configurationCheck = new ConfigurationCheck(sessions, layout, aclPolicy, context);
        marks = new ZooKeeperMarks(sessions, layout, aclPolicy, parentNodes);
    }

    /** Connects and validates the root. On failure it closes the store and throws. */
    ZooKeeperStore open() {
        try {
            InitialConnection.initialize(sessions, context, this::initialize);
            if (!context.adminOnly()) {
                configurationCheck.requireSafeSession();
            }
            return this;
        } catch (RuntimeException e) {
            claims.close();
            boolean permanent = e instanceof StoreException failure && !failure.isTransient();
            sessions.close(permanent ? context.timeout() : Duration.ZERO);
            throw e;
        }
    }

    private void initialize(SessionOperation operation) {
        if (context.adminOnly()) {
            parentNodes.checkRoot(operation);
            return;
        }
        // This create always fails with NONODE, unless the server allows no ephemeral nodes, which it reports first.
        String pathWithoutParent = "/" + context.clientId() + "/-";
        var ephemeralProbe =
                operation.session.create(pathWithoutParent, new byte[0], Ids.OPEN_ACL_UNSAFE, CreateMode.EPHEMERAL);
        parentNodes.prepareRoot(operation);
        if (operation.await(ephemeralProbe).code() == Code.EPHEMERALONLOCALSESSION) {
            throw ephemeralProbe.join().toException();
        }
        if (sessions.owned) {
            configurationCheck
                    .checkSessionTimeout(operation.session)
                    .ifPresent(warning -> LOGGER.log(Level.WARNING, warning));
        }
    }

    @Override
    public ClaimStatus claim(Claim claim) {
        if (claims.find(claim.id()).isPresent()) {
            return renew(List.of(claim)).getFirst();
        }
        ClaimStatus result = createClaims(List.of(claim)).getFirst();
        if (result.failure().isPresent()) {
            throw result.failure().get();
        }
        return result;
    }

    @Override
    public List<ClaimStatus> claimAll(List<Claim> batch) {
        Set<String> ids = new HashSet<>();
        boolean allNew = batch.stream()
                .allMatch(
                        claim -> ids.add(claim.id()) && claims.find(claim.id()).isEmpty());
        return allNew ? createClaims(batch) : LockStore.super.claimAll(batch);
    }

    private List<ClaimStatus> createClaims(List<Claim> batch) {
        SessionOperation operation = sessions.beginOperation();
        operation.session.requireCanAwaitReply();
        List<ClaimStatus> results = new ClaimBatch(batchDependencies, operation, batch).run();
        if (claims.isClosed()) {
            abandonClaims();
            claims.requireOpen();
        }
        return results;
    }

    /** Two, so that one request is in transit while the server logs the previous one. */
    @Override
    public int callsBeforeBatching() {
        return 2;
    }

    /** Costs one write, however large the batch, and a few bulk reads sent behind it. */
    @Override
    public List<ClaimStatus> renew(List<Claim> batch) {
        if (!sessions.isCuratorOpen()) {
            return Collections.nCopies(batch.size(), ClaimStatus.gone());
        }
        SessionOperation operation = sessions.beginOperation();
        List<ClaimNode> live = new ArrayList<>(batch.size());
        for (Claim claim : batch) {
            claims.find(claim.id()).ifPresent(node -> {
                if (node.session == operation.session) {
                    live.add(node);
                } else {
                    // The node may still exist. The engine releases it after it has reported the loss.
                    discardClaim(node);
                }
            });
        }
        Map<String, CompletableFuture<ClaimNode>> results = new HashMap<>();
        if (!live.isEmpty()) {
            var leaderCheck = operation.session.checkWithLeader(live.getFirst().path());
            RenewalBatch renewal = new RenewalBatch(operation.session, waiters, live);
            live.forEach(node -> results.put(node.claim.id(), renewal.refresh(node)));
            Reply<Boolean> checked = operation.await(leaderCheck);
            // The leader validates the session before the node, so NOAUTH and NONODE also prove that it is alive.
            if (checked.code() != Code.NOAUTH) {
                checked.requireOkOr(Code.NONODE);
            }
        }
        return batch.stream()
                .map(claim -> awaitStatus(operation, results.get(claim.id())))
                .toList();
    }

    private ClaimStatus awaitStatus(SessionOperation operation, @Nullable CompletableFuture<ClaimNode> result) {
        if (result == null) {
            return ClaimStatus.gone();
        }
        try {
            ClaimNode node = operation.await(result);
            ClaimStatus status = node.toStatus(operation.computeValidity());
            if (status.state() == ClaimStatus.State.GONE) {
                claims.remove(node);
            }
            return status;
        } catch (StoreException e) {
            return ClaimStatus.failed(e);
        }
    }

    @Override
    public boolean release(String name, String claimId) {
        SessionOperation operation = sessions.beginOperation();
        Session session = operation.session;
        return operation.await(findOwnNode(name, claimId)
                .map(node -> deleteAll(session, List.of(node)).getFirst())
                .orElseGet(() -> deleteById(session, name, claimId)));
    }

    @Override
    public List<ReleaseStatus> releaseAll(List<Claim> batch) {
        SessionOperation operation = sessions.beginOperation();
        List<Optional<ClaimNode>> nodes = batch.stream()
                .map(claim -> findOwnNode(claim.name(), claim.id()))
                .toList();
        var deletes = deleteAll(
                        operation.session,
                        nodes.stream().flatMap(Optional::stream).toList())
                .iterator();
        List<CompletableFuture<Boolean>> results = new ArrayList<>();
        for (int i = 0; i < batch.size(); i++) {
            Claim claim = batch.get(i);
            results.add(
                    nodes.get(i).isPresent()
                            ? deletes.next()
                            : deleteById(operation.session, claim.name(), claim.id()));
        }
        List<ReleaseStatus> statuses = new ArrayList<>();
        for (CompletableFuture<Boolean> result : results) {
            try {
                statuses.add(ReleaseStatus.of(operation.await(result)));
            } catch (StoreException e) {
                statuses.add(ReleaseStatus.failed(e));
            }
        }
        return statuses;
    }

    private Optional<ClaimNode> findOwnNode(String name, String claimId) {
        return claims.find(claimId).filter(node -> node.claim.name().equals(name));
    }

    /** After a failure the claim stays registered, for the engine's retry or for {@link #close}. */
    private List<CompletableFuture<Boolean>> deleteAll(Session session, List<ClaimNode> nodes) {
        nodes.forEach(waiters::endClaim);
        var deletes = session.bulk.delete(nodes.stream().map(ClaimNode::path).toList());
        return IntStream.range(0, nodes.size())
                .mapToObj(i -> deletes.get(i).thenApply(reply -> {
                    boolean found = reply.nodeExists();
                    claims.remove(nodes.get(i));
                    sweeper.onClaimDeleted(nodes.get(i));
                    return found;
                }))
                .toList();
    }

    private CompletableFuture<Boolean> deleteById(Session session, String name, String claimId) {
        return layout.isValidName(name)
                ? OrphanCleaner.deleteClaims(session, layout.lockPath(name), Set.of(claimId))
                : CompletableFuture.completedFuture(false);
    }

    @Override
    public void downgrade(Claim claim) {
        ClaimNode node = claims.find(claim.id()).orElse(null);
        if (node != null && node.state() == ClaimNode.State.HELD && node.claim.mode() == LockMode.EXCLUSIVE) {
            byte[] shared = new ClaimData(LockMode.SHARED, node.claim.clientName()).encode();
            SessionOperation operation = sessions.beginOperation();
            operation.await(operation.session.setData(node.path(), shared)).requireOkOr(Code.NONODE);
        }
    }

    @Override
    public LockInfo inspect(String name) {
        return new LockInspector(layout, sessions.beginOperation()).inspect(name);
    }

    @Override
    public List<LockInfo> list(String prefix, int limit) {
        return new LockInspector(layout, sessions.beginOperation()).list(prefix, limit);
    }

    @Override
    public Optional<Marks> marks() {
        return Optional.of(marks);
    }

    @Override
    public String server() {
        return configurationCheck.queryServerVersion();
    }

    @Override
    public List<String> warnings() {
        return configurationCheck.collectWarnings();
    }

    @Override
    public boolean keepsTimeout() {
        return true;
    }

    @Override
    public void close() {
        abandonClaims();
        Session session = sessions.getConnectedSession();
        Deadline deadline = context.deadline();
        if (session != null) {
            deadline.halfway().await(sweeper.close(session));
        }
        sessions.close(deadline.left());
    }

    /**
     * Closing an owned session deletes its nodes. The application's session stays open, so its nodes become orphans.
     */
    private void abandonClaims() {
        for (ClaimNode node : claims.close()) {
            if (!sessions.owned) {
                orphans.add(node.lockPath, node.claim.id());
            }
            discardClaim(node);
        }
    }

    private void discardClaim(ClaimNode node) {
        claims.remove(node);
        waiters.endClaim(node);
    }

    private record ClaimWorkload(ClaimNodeRegistry claims, OrphanCleaner orphans) implements SessionManager.Workload {
        @Override
        public boolean hasClaims() {
            return claims.hasNodes();
        }

        @Override
        public boolean isFinished() {
            return claims.isClosed() && claims.isEmpty() && orphans.isEmpty();
        }

        @Override
        public void runMaintenance(Session session) {
            orphans.startRoundIfDue(session);
        }
    }
}
