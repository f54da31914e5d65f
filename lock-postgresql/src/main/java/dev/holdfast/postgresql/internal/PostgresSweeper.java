package dev.holdfast.postgresql.internal;

import dev.holdfast.jdbc.common.Query;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Function;

/** Deletes idle names, expired claims and expired marks in pages, including those of namespaces without clients. */
final class PostgresSweeper implements Runnable {
    /** The exclusive start of a page. Names are never empty, so an empty name precedes all rows. */
    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    private record PageCursor(byte[] namespace, byte[] name) {}

    private final PostgresExecutor database;
    private final long idleMillis;

    PostgresSweeper(PostgresExecutor database, Duration cleanUpAfter) {
        this.database = database;
        idleMillis = cleanUpAfter.toMillis();
    }

    @Override
    public void run() {
        int lockTimeoutMillis = database.getLockTimeoutMillis();
        sweep(cursor -> PostgresExecutor.SQL.bind(
                "sweepLocks", idleMillis, lockTimeoutMillis, cursor.namespace(), cursor.name()));
        sweep(cursor -> PostgresExecutor.SQL.bind("sweepMarks", lockTimeoutMillis, cursor.namespace(), cursor.name()));
    }

    private void sweep(Function<PageCursor, Query> page) {
        Optional<PageCursor> next = Optional.of(new PageCursor(new byte[0], new byte[0]));
        while (next.isPresent() && !Thread.currentThread().isInterrupted()) {
            Query call = page.apply(next.get());
            next = database.runOrElse(
                    Optional.empty(),
                    connection -> PostgresExecutor.call(connection, call, PostgresSweeper::readCursor));
        }
    }

    private static Optional<PageCursor> readCursor(ResultSet row) throws SQLException {
        byte[] namespace = row.getBytes(1);
        return namespace == null ? Optional.empty() : Optional.of(new PageCursor(namespace, row.getBytes(2)));
    }
}
