package dev.holdfast.jdbc.common;

import dev.holdfast.LockLostException;
import dev.holdfast.LockOptions;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.spi.LockNames;
import dev.holdfast.spi.StoreException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransactionRollbackException;
import java.util.concurrent.Executor;
import java.util.function.Function;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** The product-independent logic of the fence: argument validation and token comparison. */
public final class Fence {
    public static final String SERIALIZATION_FAILURE = "40001";

    /** Stores each resource's highest token. Its statements do not change the connection's settings. */
    public interface Table {
        /** Records a token, and returns the highest that the resource has seen. */
        long raise(Connection connection, byte[] resource, long token) throws SQLException;

        /** Records a token unless a higher one is there, or the transaction's snapshot lacks an earlier check. */
        StrictCheckResult raiseStrictly(Connection connection, byte[] resource, long token) throws SQLException;
    }

    /** The resource's highest token, and whether the transaction's snapshot includes the last check. */
    public record StrictCheckResult(long highestToken, boolean inSnapshot) {}

    private final Table table;

    private Fence(Table table) {
        this.table = table;
    }

    /** Opens the table on {@code dataSource}, within the default {@code connect-timeout}. */
    public static Fence on(DataSource dataSource, Function<DatabaseSetup, Table> openTable) {
        LockOptions defaults = LockOptions.defaults();
        Executor executor = Thread.ofPlatform().name("holdfast-fence").daemon()::start;
        try {
            return new Fence(openTable.apply(new DatabaseSetup(
                    new ExternalConnectionSource(dataSource),
                    defaults.storeTimeout(),
                    defaults.connectTimeout(),
                    executor)));
        } catch (StoreException e) {
            throw new LockUnavailableException("The fence could not be set up: " + e.getMessage(), e);
        }
    }

    public void check(Connection transaction, String resource, long token) throws SQLException {
        requireCurrentToken(
                resource, token, table.raise(transaction, validateAndEncode(transaction, resource, token), token));
    }

    public void checkStrictly(Connection transaction, String resource, long token) throws SQLException {
        StrictCheckResult result =
                table.raiseStrictly(transaction, validateAndEncode(transaction, resource, token), token);
        requireCurrentToken(resource, token, result.highestToken());
        if (!result.inSnapshot()) {
            throw newStaleSnapshotException(resource, null);
        }
    }

    public static SQLException newStaleSnapshotException(String resource, @Nullable SQLException cause) {
        return new SQLTransactionRollbackException(
                "The fence of \"" + sanitize(resource) + "\" refused this transaction, whose snapshot is older than"
                        + " the last holder's commit. Roll back and retry it, or take the lock before its first read",
                SERIALIZATION_FAILURE,
                cause);
    }

    private static byte[] validateAndEncode(Connection transaction, String resource, long token) throws SQLException {
        byte[] key = SqlTemplates.toBytes(LockNames.requireValid("A resource", resource));
        if (token <= 0) {
            throw new IllegalArgumentException("A token is positive, but this is " + token + ". Pass Hold.token()");
        }
        if (transaction.getAutoCommit()) {
            throw new IllegalStateException(
                    "The fence must be checked in the transaction that writes: turn autocommit off first");
        }
        return key;
    }

    private static void requireCurrentToken(String resource, long token, long highestToken) {
        if (highestToken > token) {
            throw new LockLostException(
                    "The fence of \"%s\" refused token %d, because a later holder has written with %d. Roll back"
                            .formatted(sanitize(resource), token, highestToken),
                    null);
        }
    }

    private static String sanitize(String resource) {
        return resource.replaceAll("\\p{Cc}", "?");
    }
}
