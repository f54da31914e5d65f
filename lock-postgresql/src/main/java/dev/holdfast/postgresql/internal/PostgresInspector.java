package dev.holdfast.postgresql.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.ClaimInfo;
import dev.holdfast.LockInfo;
import dev.holdfast.LockMode;
import dev.holdfast.jdbc.common.Query;
import dev.holdfast.jdbc.common.SqlTemplates;
import dev.holdfast.jdbc.common.postgresql.PostgresSetup;
import dev.holdfast.spi.StoreContext;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** Reads locks and their claims. Each answer is one snapshot of the primary, so it misses no holder. */
final class PostgresInspector {
    private record Row(String name, boolean holds, ClaimInfo claim) {}

    private final PostgresExecutor database;
    private final byte[] namespace;

    PostgresInspector(PostgresExecutor database, StoreContext context) {
        this.database = database;
        namespace = SqlTemplates.toBytes(context.namespace());
    }

    LockInfo inspect(String name) {
        return toLockInfo(name, queryRows(PostgresExecutor.SQL.bind("inspect", namespace, SqlTemplates.toBytes(name))));
    }

    List<LockInfo> list(String prefix, int limit) {
        return queryRows(PostgresExecutor.SQL.bind(
                        "list",
                        namespace,
                        SqlTemplates.toBytes(prefix),
                        SqlTemplates.getPrefixUpperBound(prefix),
                        limit))
                .stream()
                .collect(Collectors.groupingBy(Row::name, LinkedHashMap::new, Collectors.toList()))
                .entrySet()
                .stream()
                .map(lock -> toLockInfo(lock.getKey(), lock.getValue()))
                .toList();
    }

    private List<Row> queryRows(Query query) {
        return database.runOrElse(
                List.of(),
                connection -> connection.queryRows(query, PostgresInspector::read).stream()
                        .flatMap(Optional::stream)
                        .toList());
    }

    private static Optional<Row> read(ResultSet row) throws SQLException {
        String id = PostgresSetup.requirePrimary(row).getString("id");
        if (id == null) {
            return Optional.empty();
        }
        ClaimInfo claim = ClaimInfo.of(
                id,
                new String(row.getBytes("owner"), UTF_8),
                row.getBoolean("shared") ? LockMode.SHARED : LockMode.EXCLUSIVE,
                Duration.of(row.getLong("age"), ChronoUnit.MICROS));
        return Optional.of(new Row(new String(row.getBytes("name"), UTF_8), row.getBoolean("holds"), claim));
    }

    private static LockInfo toLockInfo(String name, List<Row> rows) {
        return LockInfo.of(
                name,
                rows.stream().filter(Row::holds).map(Row::claim).toList(),
                rows.stream().filter(row -> !row.holds()).map(Row::claim).toList());
    }
}
