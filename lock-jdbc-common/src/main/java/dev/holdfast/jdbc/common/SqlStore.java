package dev.holdfast.jdbc.common;

import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.PeriodicTask;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.spi.StoreException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.sql.DataSource;

/** The base of every SQL store. It owns the connection source and the maintenance tasks, and closes both. */
public abstract class SqlStore implements LockStore {
    private static final Pattern CLAIM_ID = Pattern.compile("[0-9a-z-]{1,40}");

    /**
     * The settings that come from the URL or the data source.
     *
     * @param cleanUpAfter how long a name must be unused before its rows may be deleted
     * @param urlWarnings one for each misspelled URL option
     */
    public record Options(ConnectionSource source, Duration cleanUpAfter, List<String> urlWarnings) {
        public static Options forDataSource(DataSource dataSource, StoreContext context) {
            return new Options(
                    new ExternalConnectionSource(dataSource).startWatchdog(context),
                    JdbcUrl.DEFAULT_CLEAN_UP_AFTER,
                    List.of());
        }
    }

    protected final StoreContext context;
    protected final Options options;
    private final List<PeriodicTask> tasks = new CopyOnWriteArrayList<>();

    protected SqlStore(Options options, StoreContext context) {
        this.options = options;
        this.context = context;
    }

    /** Runs {@link DatabaseSetup#initialize}, and closes the connection source if that fails. */
    protected final <S, T> T initializeDatabase(
            SqlErrorTranslator errors, SqlExecutor.SqlWork<S> identify, DatabaseSetup.Initializer<S, T> initializer) {
        try {
            return new DatabaseSetup(options.source(), context.timeout(), context.connectTimeout(), context.executor())
                    .initialize(errors, identify, initializer);
        } catch (RuntimeException | Error e) {
            options.source().close();
            throw e;
        }
    }

    /** Runs {@code task} periodically until the store closes. An admin-only client runs no maintenance. */
    protected final void scheduleMaintenance(String role, Duration period, Runnable task) {
        if (!context.adminOnly()) {
            tasks.add(PeriodicTask.start(context, role, period, task));
        }
    }

    /** Returns true if {@code text} has the format of the engine's claim ids. An operator can enter any text. */
    protected static boolean isClaimId(String text) {
        return CLAIM_ID.matcher(text).matches();
    }

    /** Throws a permanent failure unless the tables' {@code storedLayout} is {@code supportedLayout}. */
    public static void requireLayout(int storedLayout, int supportedLayout) {
        if (storedLayout != supportedLayout) {
            throw StoreException.permanentFailure(
                    "The lock tables have layout %d, and this release of Holdfast supports only layout %d. Upgrade it"
                            .formatted(storedLayout, supportedLayout),
                    null);
        }
    }

    /** Returns a warning for each server setting that makes locks unsafe. */
    protected abstract List<String> readServerWarnings();

    @Override
    public final List<String> warnings() {
        return Stream.concat(options.urlWarnings().stream(), readServerWarnings().stream())
                .toList();
    }

    @Override
    public final boolean keepsTimeout() {
        return options.source().honorsDeadline();
    }

    /** Releases the subclass's resources, while the connection source is still open. */
    protected void closeResources() {}

    @Override
    public final void close() {
        tasks.forEach(PeriodicTask::close);
        closeResources();
        options.source().close();
    }
}
