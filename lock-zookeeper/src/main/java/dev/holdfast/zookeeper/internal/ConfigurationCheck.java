package dev.holdfast.zookeeper.internal;

import dev.holdfast.spi.StoreContext;
import dev.holdfast.spi.StoreException;
import dev.holdfast.zookeeper.internal.layout.AclPolicy;
import dev.holdfast.zookeeper.internal.layout.ZooKeeperLayout;
import dev.holdfast.zookeeper.internal.queue.LockQueue;
import dev.holdfast.zookeeper.internal.session.Reply;
import dev.holdfast.zookeeper.internal.session.Session;
import dev.holdfast.zookeeper.internal.session.SessionManager;
import dev.holdfast.zookeeper.internal.session.SessionOperation;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.client.FourLetterWordMain;
import org.apache.zookeeper.common.X509Exception;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Stat;

/** Reports the server version, and detects server and client settings that endanger locks. */
final class ConfigurationCheck {
    private static final Pattern VERSION = Pattern.compile("Zookeeper version: (\\d+(?:\\.\\d+)*)");

    /** Only a member of an ensemble reports an {@code initLimit}. */
    private static final Pattern ENSEMBLE_TICK = Pattern.compile("(?s)tickTime=(\\d{1,9}).*initLimit=");

    /**
     * Two ticks at five times the default {@code tickTime}. {@link #requireSafeSession} accepts this without a query.
     */
    private static final Duration MIN_UNCHECKED_SESSION = Duration.ofSeconds(20);

    /** A root with more children is not searched for a mutex's nodes, since the listing could be too large. */
    private static final int MAX_CHILDREN = 500;

    private final SessionManager sessions;
    private final ZooKeeperLayout layout;
    private final AclPolicy aclPolicy;
    private final StoreContext context;

    ConfigurationCheck(SessionManager sessions, ZooKeeperLayout layout, AclPolicy aclPolicy, StoreContext context) {
        this.sessions = sessions;
        this.layout = layout;
        this.aclPolicy = aclPolicy;
        this.context = context;
    }

    /** The client protocol has no version field, so this sends {@code srvr}, the only command enabled by default. */
    String queryServerVersion() {
        return "ZooKeeper "
                + sessions.beginOperation().await(queryServers("srvr", VERSION)).orElse("(version unknown)");
    }

    List<String> collectWarnings() {
        SessionOperation operation = sessions.beginOperation();
        var tickWarning = checkTickTime(operation.session);
        Reply<List<ACL>> rootAcl = operation.await(operation.session.getAcl(layout.root()));
        List<String> warnings = new ArrayList<>();
        if (rootAcl.nodeExists()
                && isWorldWritable(rootAcl.getOrThrow())
                && !isWorldWritable(aclPolicy.getRootAcl(layout.root()))) {
            warnings.add("This client has credentials, but the ACL of " + layout.root()
                    + " allows anyone to acquire or delete locks: restrict it with setAcl -R");
        }
        checkSessionTimeout(operation.session).ifPresent(warnings::add);
        if (isMutexPath(operation)) {
            warnings.add("The root " + layout.root() + " is the path of a Curator mutex, which no lock under it"
                    + " excludes: use its parent as the root, and delete any .layout and .clock in it, which block"
                    + " the mutex");
        }
        if (sessions.compressesAllData()) {
            warnings.add(
                    "Curator has enableCompression, so a mutex of its own throws a ZipException where it would wait"
                            + " behind these locks: give a mutex that shares a path with them a Curator without it");
        }
        operation.await(tickWarning).ifPresent(warnings::add);
        return warnings;
    }

    /** Throws if the ensemble reports a {@code tickTime} above half the session timeout. No reply counts as safe. */
    void requireSafeSession() {
        Session session = sessions.getConnectedSession();
        if (session == null || session.getTimeoutNanos() >= MIN_UNCHECKED_SESSION.toNanos()) {
            return;
        }
        CompletableFuture<Optional<String>> tickWarning = session.getEnsembleConfig()
                .thenCompose(members -> members.getOrThrow().length > 0
                        ? checkTickTime(session)
                        : CompletableFuture.completedFuture(Optional.<String>empty()))
                .exceptionally(unknown -> Optional.empty());
        if (context.deadline().await(tickWarning) && tickWarning.join().isPresent()) {
            throw StoreException.permanentFailure(tickWarning.join().get(), null);
        }
    }

    private CompletableFuture<Optional<String>> checkTickTime(Session session) {
        long sessionMillis = session.getTimeout().toMillis();
        return queryServers("conf", ENSEMBLE_TICK)
                .thenApply(tickTime -> tickTime.map(Long::parseLong)
                        .filter(tickMillis -> sessionMillis < 2 * tickMillis)
                        .map(tickMillis ->
                                "The session of " + sessionMillis + " ms is shorter than two ticks of " + tickMillis
                                        + " ms, so it can expire while a hold is valid: increase the session"
                                        + " timeout or minSessionTimeout to " + 2 * tickMillis));
    }

    Optional<String> checkSessionTimeout(Session session) {
        long sessionMillis = session.getTimeout().toMillis();
        long leaseMillis = context.lease().toMillis();
        if (sessionMillis == leaseMillis) {
            return Optional.empty();
        }
        String remedy = sessions.owned
                ? "choose a lease between the server's minSessionTimeout and maxSessionTimeout"
                : "set the lease to Curator's session timeout";
        return Optional.of("A crashed holder keeps its locks for the ZooKeeper session's " + sessionMillis
                + " ms, and not for the lease of " + leaseMillis + " ms: " + remedy);
    }

    private boolean isMutexPath(SessionOperation operation) {
        Reply<Stat> root = operation.await(operation.session.getStat(layout.root()));
        return root.nodeExists()
                && root.getOrThrow().getNumChildren() <= MAX_CHILDREN
                && LockQueue.of(operation.await(operation.session.getChildren(layout.root()))).contenders().stream()
                        .anyMatch(child -> child.nodeName().startsWith("_c_"));
    }

    /** Sends a four-letter command to one server after another, and returns the pattern's group in the first reply. */
    private CompletableFuture<Optional<String>> queryServers(String command, Pattern pattern) {
        List<InetSocketAddress> servers = sessions.getServerAddresses();
        int timeoutMillisPerServer = (int) Math.max(1, context.timeout().toMillis() / 2 / servers.size());
        return CompletableFuture.supplyAsync(
                () -> servers.stream()
                        .map(server -> pattern.matcher(sendCommand(command, server, timeoutMillisPerServer)))
                        .filter(Matcher::find)
                        .map(reply -> reply.group(1))
                        .findFirst(),
                context.executor());
    }

    private static String sendCommand(String command, InetSocketAddress server, int timeoutMillis) {
        try {
            return FourLetterWordMain.send4LetterWord(
                    server.getHostString(), server.getPort(), command, false, timeoutMillis);
        } catch (IOException | X509Exception _) {
            return "";
        }
    }

    private static boolean isWorldWritable(List<ACL> acl) {
        return acl.stream()
                .anyMatch(entry -> entry.getId().equals(ZooDefs.Ids.ANYONE_ID_UNSAFE)
                        && (entry.getPerms() & (ZooDefs.Perms.CREATE | ZooDefs.Perms.DELETE)) != 0);
    }
}
