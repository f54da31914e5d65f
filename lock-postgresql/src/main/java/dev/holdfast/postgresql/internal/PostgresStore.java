package dev.holdfast.postgresql.internal;

import dev.holdfast.LockInfo;
import dev.holdfast.LockMode;
import dev.holdfast.jdbc.common.SqlStore;
import dev.holdfast.jdbc.common.postgresql.PostgresErrors;
import dev.holdfast.jdbc.common.postgresql.PostgresSetup;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.Marks;
import dev.holdfast.spi.ReleaseStatus;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.spi.StoreException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Stores leased claims in tables, on the server's clock. A hold needs no connection, and each operation is one round
 * trip.
 */
final class PostgresStore extends SqlStore {
    /** A batch costs one commit whatever its size, so it pays as soon as calls overlap. */
    private static final int CALLS_BEFORE_BATCHING = 1;

    /** Keyed by column of the query {@code dangers}. */
    private static final Map<String, String> UNSAFE_SETTING_WARNINGS = Map.of(
            "no_fsync",
            "fsync is off, so a crash of the host can forget locks that are held. Turn it on.",
            "no_vacuum",
            "autovacuum is off, so the lock tables grow and slow down without end. Turn it on.",
            "asynchronous",
            "No standby is synchronous, so a failover can forget locks that are held. Set synchronous_standby_names, or"
                    + " guard writes with the token.",
            "clock_behind",
            "The server's clock has gone back, so tokens could fall if it lost data. Keep it in step with real time.");

    private record Server(String description, boolean direct) {}

    private final Server server;
    private final PostgresExecutor database;
    private final QueueProcedure procedure;
    private final PostgresInspector inspector;
    private final Marks marks;
    private final NotificationListener listener;

    PostgresStore(Options options, StoreContext context) {
        super(options, context);
        server = initializeDatabase(PostgresErrors.INSTANCE, PostgresSetup::identify, (connection, description) -> {
            if (context.adminOnly()) {
                PostgresSchema.requireKnownLayout(connection);
            } else {
                PostgresSchema.prepare(connection);
            }
            return new Server(description, PostgresExecutor.isDirect(connection));
        });
        database = new PostgresExecutor(options.source(), context);
        procedure = new QueueProcedure(database, context);
        inspector = new PostgresInspector(database, context);
        marks = new PostgresMarks(database, context);
        listener = new NotificationListener(
                database, context, server.direct(), options.source().getMaxSize());
        scheduleMaintenance("clean-up", options.cleanUpAfter(), new PostgresSweeper(database, options.cleanUpAfter()));
        scheduleMaintenance("abandoned", Duration.ofSeconds(1), database::endAbandonedCalls);
    }

    @Override
    public ClaimStatus claim(Claim claim) {
        return claimAll(List.of(claim)).getFirst();
    }

    @Override
    public List<ClaimStatus> claimAll(List<Claim> claims) {
        return sendForStatuses(QueueProcedure.Operation.CLAIM, claims, ClaimStatus.busy());
    }

    @Override
    public List<ClaimStatus> renew(List<Claim> claims) {
        return claims.isEmpty()
                ? List.of()
                : sendForStatuses(QueueProcedure.Operation.RENEW, claims, ClaimStatus.gone());
    }

    private List<ClaimStatus> sendForStatuses(
            QueueProcedure.Operation operation, List<Claim> claims, ClaimStatus absent) {
        List<Optional<Long>> results = procedure.send(operation, claims, listener.getPollMillis());
        return IntStream.range(0, claims.size())
                .mapToObj(i -> results.get(i)
                        .map(result -> result == 0 ? absent : toStatus(claims.get(i), result))
                        .orElseGet(() -> ClaimStatus.failed(newRowLockedException())))
                .toList();
    }

    private ClaimStatus toStatus(Claim claim, long result) {
        if (result > 0) {
            return ClaimStatus.held(result, claim.lease());
        }
        listener.recordWaiter();
        return ClaimStatus.waiting(claim.lease(), Duration.ofMillis(-result));
    }

    private static StoreException newRowLockedException() {
        return StoreException.transientFailure("PostgreSQL: another transaction has locked this name's row", null);
    }

    @Override
    public boolean release(String name, String claimId) {
        // An operator may type any text, which the database's encoding may not have.
        return isClaimId(claimId)
                && !releaseAll(List.of(Claim.of(claimId, name, LockMode.EXCLUSIVE, context.lease(), "")))
                        .getFirst()
                        .wasAbsent();
    }

    @Override
    public List<ReleaseStatus> releaseAll(List<Claim> claims) {
        return procedure.send(QueueProcedure.Operation.RELEASE, claims, 0).stream()
                .map(result -> result.map(found -> ReleaseStatus.of(found != 0))
                        .orElseGet(() -> ReleaseStatus.failed(newRowLockedException())))
                .toList();
    }

    @Override
    public int callsBeforeBatching() {
        return CALLS_BEFORE_BATCHING;
    }

    @Override
    public void downgrade(Claim claim) {
        procedure.send(QueueProcedure.Operation.DOWNGRADE, List.of(claim), 0);
    }

    @Override
    public LockInfo inspect(String name) {
        return inspector.inspect(name);
    }

    @Override
    public List<LockInfo> list(String prefix, int limit) {
        return inspector.list(prefix, limit);
    }

    @Override
    public Optional<Marks> marks() {
        return Optional.of(marks);
    }

    @Override
    public String server() {
        return server.description() + (server.direct() ? "" : " behind a pooler");
    }

    @Override
    protected List<String> readServerWarnings() {
        List<String> warnings = new ArrayList<>();
        database.runOrElse(
                List.of(),
                connection -> connection.queryRows(PostgresExecutor.SQL.bind("unsafeSettings"), row -> {
                    for (Map.Entry<String, String> setting : UNSAFE_SETTING_WARNINGS.entrySet()) {
                        if (row.getBoolean(setting.getKey())) {
                            warnings.add(setting.getValue());
                        }
                    }
                    return row;
                }));
        listener.getWarning().ifPresent(warnings::add);
        return warnings.stream().sorted().toList();
    }

    @Override
    protected void closeResources() {
        listener.close();
    }
}
