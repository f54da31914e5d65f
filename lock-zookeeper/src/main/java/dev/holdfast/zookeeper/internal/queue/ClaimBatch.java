package dev.holdfast.zookeeper.internal.queue;

import static java.util.Objects.requireNonNull;
import static java.util.function.Predicate.not;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;
import static org.apache.zookeeper.CreateMode.CONTAINER;
import static org.apache.zookeeper.CreateMode.EPHEMERAL_SEQUENTIAL;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.StoreException;
import dev.holdfast.zookeeper.internal.layout.AclPolicy;
import dev.holdfast.zookeeper.internal.layout.ClaimData;
import dev.holdfast.zookeeper.internal.layout.Contender;
import dev.holdfast.zookeeper.internal.layout.ParentNodes;
import dev.holdfast.zookeeper.internal.layout.ZooKeeperLayout;
import dev.holdfast.zookeeper.internal.session.BulkRequests;
import dev.holdfast.zookeeper.internal.session.Reply;
import dev.holdfast.zookeeper.internal.session.Session;
import dev.holdfast.zookeeper.internal.session.SessionOperation;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.data.ACL;
import org.jspecify.annotations.Nullable;

/**
 * Creates the nodes of a batch of new claims, usually in one round trip. Each phase of {@link #run} sends its
 * requests for all claims before it awaits any reply. A failure resolves only the claim that it concerns.
 *
 * <p>Invariants:
 *
 * <ul>
 *   <li>A create is sent only from the calling thread. One sent from a callback could reach the server after its claim
 *       had failed and been cleaned up.
 *   <li>A create is repeated only after a reply that proves that the previous one had no effect.
 *   <li>When {@link #run} ends, each node that may exist is in the {@link ClaimNodeRegistry} or the
 *       {@link OrphanCleaner}.
 * </ul>
 */
public final class ClaimBatch {
    /** A listing above 1 MiB, about 15,000 claims, disconnects a client with the default {@code jute.maxbuffer}. */
    static final int MAX_QUEUE_LENGTH = 10_000;

    private static final long TOKEN_LIMIT = 1L << 55;

    /** The store's components, which all batches share. */
    public record Dependencies(
            ZooKeeperLayout layout,
            AclPolicy aclPolicy,
            ParentNodes parentNodes,
            ClaimNodeRegistry claims,
            OrphanCleaner orphans,
            ContainerSweeper sweeper,
            WaiterUpdater waiters) {}

    /** The progress of one claim. Only the calling thread uses it, and a non-null {@code status} means resolved. */
    private static final class PendingClaim {
        final Claim claim;
        String lockPath = "";
        long reservedBytes;
        List<String> containers = List.of();
        List<ACL> acl = List.of();
        boolean nodeMayExist;

        @Nullable
        CompletableFuture<Reply<Boolean>> containerFuture;

        @Nullable
        CompletableFuture<Reply<Session.CreatedNode>> createFuture;

        @Nullable
        CompletableFuture<Reply<List<String>>> listing;

        @Nullable
        CompletableFuture<?> pendingStep;

        @Nullable
        ClaimNode node;

        @Nullable
        ClaimStatus status;

        PendingClaim(Claim claim) {
            this.claim = claim;
        }

        String pathPrefix() {
            return lockPath + "/" + Contender.formatPrefix(claim.id(), claim.mode());
        }

        byte[] encodeData() {
            return new ClaimData(claim.mode(), claim.clientName()).encode();
        }
    }

    private final Dependencies dependencies;
    private final SessionOperation operation;
    private final Session session;
    private final List<PendingClaim> pendingClaims;

    public ClaimBatch(Dependencies dependencies, SessionOperation operation, List<Claim> claims) {
        this.dependencies = dependencies;
        this.operation = operation;
        session = operation.session;
        pendingClaims = claims.stream().map(PendingClaim::new).toList();
    }

    public List<ClaimStatus> run() {
        boolean completed = false;
        try {
            forEachUnresolved(pendingClaims, this::prepareClaim);
            forEachUnresolved(pendingClaims, pending -> operation.await(requireNonNull(pending.pendingStep)));
            for (boolean firstRound = true; !getClaimsWithoutNode().isEmpty(); firstRound = false) {
                createNodes(getClaimsWithoutNode(), firstRound);
            }
            forEachUnresolved(pendingClaims, this::resolveStatus);
            deleteRejectedNodes();
            completed = true;
            return pendingClaims.stream()
                    .map(pending -> requireNonNull(pending.status))
                    .toList();
        } finally {
            for (PendingClaim pending : pendingClaims) {
                finishClaim(pending, completed && isQueued(pending));
            }
        }
    }

    private List<PendingClaim> getClaimsWithoutNode() {
        return pendingClaims.stream()
                .filter(pending -> pending.status == null && pending.node == null)
                .toList();
    }

    /** Runs {@code action} for each claim without a status. A {@link StoreException} becomes that claim's status. */
    private static void forEachUnresolved(List<PendingClaim> pendingClaims, Consumer<PendingClaim> action) {
        for (PendingClaim pending : pendingClaims) {
            try {
                if (pending.status == null) {
                    action.accept(pending);
                }
            } catch (StoreException e) {
                pending.status = ClaimStatus.failed(e);
            }
        }
    }

    private void prepareClaim(PendingClaim pending) {
        pending.lockPath = dependencies.layout.lockPath(pending.claim.name());
        pending.acl = dependencies.aclPolicy.getAcl(pending.pathPrefix());
        pending.reservedBytes = dependencies.claims.reserveBytes(pending.pathPrefix());
        pending.pendingStep = dependencies.orphans.deleteOrphansOf(session, pending.lockPath);
    }

    /** Sends one round of creates. If a lock's node is missing, the next round creates it and retries the claim. */
    private void createNodes(List<PendingClaim> round, boolean firstRound) {
        // Transactions read the lock nodes in bulk, and with namesArePaths those may hold large application data.
        if (firstRound && round.size() > 1 && !dependencies.layout.namesArePaths()) {
            createInTransactions(round);
        }
        Set<String> locks = new HashSet<>();
        forEachUnresolved(round, pending -> {
            if (!firstRound || pending.createFuture == null) {
                String path = pending.lockPath;
                boolean createContainer = locks.add(path) && !(firstRound && dependencies.sweeper.isRecent(path));
                pending.containerFuture =
                        createContainer ? session.createContainer(path, dependencies.aclPolicy.getAcl(path)) : null;
                pending.createFuture =
                        session.create(pending.pathPrefix(), pending.encodeData(), pending.acl, EPHEMERAL_SEQUENTIAL);
                pending.nodeMayExist = true;
                pending.listing = session.getChildren(path);
            }
        });
        Set<String> createdParents = new HashSet<>();
        forEachUnresolved(round, pending -> processCreateReply(pending, createdParents));
    }

    /** Creates claim nodes in transactions. The claims of a rejected transaction keep a null {@code createFuture}. */
    private void createInTransactions(List<PendingClaim> round) {
        // The nodes of one transaction share its zxid, which is their token, so it may have only one claim per lock.
        Map<String, Long> claimCountByLock =
                round.stream().collect(groupingBy(pending -> pending.lockPath, counting()));
        List<PendingClaim> batchable = round.stream()
                .filter(pending -> claimCountByLock.getOrDefault(pending.lockPath, 0L) == 1)
                .toList();
        if (batchable.size() < 2) {
            return;
        }
        Set<String> missing = findMissingLocks(batchable);
        List<Runnable> replyHandlers = new ArrayList<>();
        for (List<PendingClaim> chunk : BulkRequests.partition(batchable)) {
            List<Op> ops = new ArrayList<>();
            Set<String> paths = chunk.stream().map(pending -> pending.lockPath).collect(toSet());
            paths.stream()
                    .filter(missing::contains)
                    .forEach(path ->
                            ops.add(Op.create(path, new byte[0], dependencies.aclPolicy.getAcl(path), CONTAINER)));
            int firstClaimIndex = ops.size();
            chunk.forEach(pending ->
                    ops.add(Op.create(pending.pathPrefix(), pending.encodeData(), pending.acl, EPHEMERAL_SEQUENTIAL)));
            var createFuture = session.bulk.create(ops, chunk.getFirst().lockPath);
            chunk.forEach(pending -> pending.nodeMayExist = true);
            var locks = session.bulk.getData(paths);
            replyHandlers.add(() -> forEachUnresolved(chunk, pending -> {
                Reply<Session.NodeData> lock = operation.await(locks.get(pending.lockPath));
                List<Session.CreatedNode> created =
                        operation.await(createFuture).getOrThrow();
                if (!created.isEmpty()) {
                    if (missing.contains(pending.lockPath)) {
                        pending.containers = ParentNodes.prepend(pending.lockPath, pending.containers);
                    }
                    acceptTransactionResult(pending, created.get(firstClaimIndex + chunk.indexOf(pending)), lock);
                }
            }));
        }
        replyHandlers.forEach(Runnable::run);
    }

    /** Returns the lock paths that have no node, and creates their parent. Recently used locks are assumed to exist. */
    private Set<String> findMissingLocks(List<PendingClaim> batchable) {
        Set<String> paths = new HashSet<>();
        batchable.stream()
                .map(pending -> pending.lockPath)
                .filter(not(dependencies.sweeper::isRecent))
                .forEach(paths::add);
        if (!paths.isEmpty()) {
            var parent = session.getStat(dependencies.layout.locksPath());
            var locks = session.bulk.getData(paths);
            paths.removeIf(path -> !operation.await(locks.get(path)).isMissing());
            if (operation.await(parent).isMissing()) {
                batchable.getFirst().containers =
                        dependencies.parentNodes.createParentsOf(operation, batchable.getFirst().lockPath);
            }
        }
        return paths;
    }

    /** Skips the listing if the lock has one child and its {@code pzxid} is this transaction's. */
    private void acceptTransactionResult(
            PendingClaim pending, Session.CreatedNode created, Reply<Session.NodeData> lock) {
        boolean onlyChild = lock.isOk()
                && lock.getOrThrow().stat().getNumChildren() == 1
                && lock.getOrThrow().stat().getPzxid() == created.zxid();
        pending.createFuture = CompletableFuture.completedFuture(lock.withValue(created));
        pending.listing = onlyChild
                ? CompletableFuture.completedFuture(lock.withValue(List.of(created.name())))
                : session.getChildren(pending.lockPath);
    }

    private void processCreateReply(PendingClaim pending, Set<String> createdParents) {
        // Replies arrive in order, so awaiting the last one first parks this thread only once.
        Reply<List<String>> listing = operation.await(requireNonNull(pending.listing));
        Reply<Session.CreatedNode> created = operation.await(requireNonNull(pending.createFuture));
        Reply<Boolean> containerReply =
                pending.containerFuture == null ? null : operation.await(pending.containerFuture);
        pending.nodeMayExist =
                created.isOk() || (!created.isMissing() && created.toException().isTransient());
        if (containerReply != null && containerReply.isOk()) {
            pending.containers = ParentNodes.prepend(pending.lockPath, pending.containers);
        }
        if (created.nodeExists()) {
            Contender contender = Contender.parse(created.getOrThrow().name()).orElseThrow();
            ClaimNode node = new ClaimNode(
                    pending.claim,
                    session,
                    pending.lockPath,
                    contender,
                    created.getOrThrow().zxid(),
                    pending.containers);
            if (contender.isOverflowed()) {
                resetSequence(node);
                return;
            }
            pending.node = node;
            dependencies.claims.add(node);
            dependencies.sweeper.onClaimCreated(node);
            pending.pendingStep =
                    dependencies.waiters.updateClaim(node, requireWithinLimits(node, LockQueue.of(listing)));
        } else if (containerReply != null && !containerReply.isMissing()) {
            containerReply.requireOkOr(Code.NODEEXISTS);
        } else if (containerReply != null && createdParents.add(ParentNodes.getParent(pending.lockPath))) {
            pending.containers = dependencies.parentNodes.createParentsOf(operation, pending.lockPath);
        }
    }

    private void resolveStatus(PendingClaim pending) {
        operation.await(requireNonNull(pending.pendingStep));
        ClaimNode node = requireNonNull(pending.node);
        ClaimStatus nodeStatus = node.toStatus(operation.computeValidity());
        if (nodeStatus.state() == ClaimStatus.State.GONE) {
            throw StoreException.transientFailure(
                    "Claim node " + node.path() + " was deleted before its queue was read", null);
        }
        pending.status = nodeStatus.state() == ClaimStatus.State.WAITING && !pending.claim.mayWait()
                ? ClaimStatus.busy()
                : nodeStatus;
    }

    /** Deletes the nodes of claims that are busy or have failed. */
    private void deleteRejectedNodes() {
        List<PendingClaim> rejected = pendingClaims.stream()
                .filter(pending -> pending.node != null && !isQueued(pending))
                .toList();
        var deletes = session.bulk.delete(rejected.stream()
                .map(pending -> requireNonNull(pending.node).path())
                .toList());
        for (int i = 0; i < rejected.size(); i++) {
            PendingClaim pending = rejected.get(i);
            try {
                operation.await(deletes.get(i)).requireOkOr(Code.NONODE);
                pending.nodeMayExist = false;
                dependencies.sweeper.onClaimDeleted(requireNonNull(pending.node));
            } catch (StoreException e) {
                pending.status = ClaimStatus.failed(e);
            }
        }
    }

    private void finishClaim(PendingClaim pending, boolean queued) {
        if (!queued) {
            if (pending.node != null) {
                dependencies.claims.remove(pending.node);
                dependencies.waiters.endClaim(pending.node);
            }
            if (pending.nodeMayExist) {
                dependencies.orphans.add(pending.lockPath, pending.claim.id());
            }
        }
        // Must be last: the session task ends once a closed store has no reserved bytes and no orphans.
        dependencies.claims.releaseBytes(pending.reservedBytes);
    }

    private static boolean isQueued(PendingClaim pending) {
        return pending.status != null && !pending.status.validFor().isZero();
    }

    /** Deletes the lock's node, so that its sequence restarts at 0. Fails transiently until the queue is empty. */
    private void resetSequence(ClaimNode node) {
        operation.await(session.delete(node.path())).requireOkOr(Code.NONODE);
        Reply<Boolean> deleted = operation.await(session.delete(node.lockPath));
        if (deleted.code() == Code.NOTEMPTY) {
            throw StoreException.transientFailure(
                    "The lock at " + node.lockPath + " has exhausted ZooKeeper's sequence numbers. It accepts"
                            + " new claims once its queue is empty",
                    null);
        }
        deleted.requireOkOr(Code.NONODE);
    }

    private static LockQueue requireWithinLimits(ClaimNode node, LockQueue queue) {
        if (queue.indexOf(node.contender).orElse(0) >= MAX_QUEUE_LENGTH) {
            throw StoreException.permanentFailure(
                    "The lock at " + node.lockPath + " has " + MAX_QUEUE_LENGTH
                            + " claims already, which is the limit on ZooKeeper",
                    null);
        }
        if (node.token >= TOKEN_LIMIT) {
            throw StoreException.permanentFailure(
                    "zxid " + node.token + " is too large for a fencing token: the ensemble has had 2^23 elections",
                    null);
        }
        return queue;
    }
}
