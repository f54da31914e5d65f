package dev.holdfast.jdbc.internal.mysql;

import dev.holdfast.jdbc.common.BorrowedConnection;
import dev.holdfast.jdbc.common.SqlExecutor;
import dev.holdfast.jdbc.common.SqlStore;
import dev.holdfast.jdbc.common.SqlTemplates;
import dev.holdfast.spi.Marks;
import dev.holdfast.spi.StoreContext;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/** The base of both locking variants: schema setup, namespace registration, marks and clean-up. */
public abstract class MySqlStore extends SqlStore {
    private record SetupResult(ServerInfo server, boolean splitsReads) {}

    protected final byte[] namespace;
    protected final MySqlSchema schema;
    protected final ServerInfo server;
    protected final MySqlExecutor database;
    private final MySqlMarks marks;

    /** @param requirements throws if this variant cannot use the data source; runs before the namespace is registered */
    protected MySqlStore(
            LockingVariant variant, Options options, StoreContext context, SqlExecutor.SqlWork<?> requirements) {
        super(options, context);
        namespace = SqlTemplates.toBytes(context.namespace());
        schema = new MySqlSchema(namespace, variant);
        SetupResult result = initializeDatabase(
                MySqlErrors.INSTANCE,
                MySqlProbes::identify,
                (connection, info) -> new SetupResult(info, prepareTables(connection, requirements)));
        server = result.server();
        database = new MySqlExecutor(options.source(), schema, server, result.splitsReads(), context);
        marks = new MySqlMarks(database, variant, context);
    }

    /** Returns whether the source splits reads from writes. An admin-only client creates nothing. */
    private boolean prepareTables(BorrowedConnection connection, SqlExecutor.SqlWork<?> requirements)
            throws SQLException {
        if (!context.adminOnly()) {
            MySqlProbes.requireSafeSettings(connection);
            MySqlSchema.requireTable(connection, MySqlSchema.NAMESPACES);
        } else if (!MySqlSchema.tableExists(connection, MySqlSchema.NAMESPACES)) {
            return false;
        }
        connection.setLockingReads(MySqlProbes.splitsReads(connection));
        if (context.adminOnly()) {
            schema.isRegistered(connection);
        } else {
            requirements.execute(connection);
            schema.prepare(connection);
        }
        return connection.usesLockingReads();
    }

    protected final void startCleanUp(Runnable afterEachSweep) {
        MySqlSweeper sweeper = new MySqlSweeper(database, namespace, options.cleanUpAfter());
        scheduleMaintenance("clean-up", options.cleanUpAfter(), () -> {
            sweeper.sweep();
            afterEachSweep.run();
            marks.sweep();
        });
    }

    @Override
    public final Optional<Marks> marks() {
        return Optional.of(marks);
    }

    @Override
    public final String server() {
        return server.description();
    }

    @Override
    protected final List<String> readServerWarnings() {
        return database.runOrElse(List.of(), MySqlProbes::readWarnings);
    }
}
