package dev.holdfast.jdbc.internal.pessimistic;

import dev.holdfast.jdbc.common.SqlTemplates;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.Locale;

/**
 * The names of a pessimistic claim's two user locks. They are hashes, because user-lock names are server-wide,
 * case-insensitive and limited to 64 characters. They are part of the stored layout.
 *
 * @param queueLockName shared by all claims of one lock, and orders them
 * @param claimLockName unique to this claim, and identifies its connection; stored in the column {@code badge}
 */
record UserLocks(String queueLockName, String claimLockName) {

    static UserLocks of(String database, byte[] namespace, String name, String claimId) {
        // Database names are case-insensitive on some servers.
        String scope = database.toLowerCase(Locale.ROOT) + "/" + HexFormat.of().formatHex(namespace);
        String queueLockName = hash(scope + "/" + name);
        return new UserLocks(queueLockName, hash(queueLockName + "/" + claimId));
    }

    private static String hash(String text) {
        try {
            byte[] digest = MessageDigest.getInstance("SHA-256").digest(SqlTemplates.toBytes(text));
            return "holdfast-" + HexFormat.of().formatHex(digest, 0, 20);
        } catch (NoSuchAlgorithmException everyJvmHasIt) {
            throw new IllegalStateException(everyJvmHasIt);
        }
    }
}
