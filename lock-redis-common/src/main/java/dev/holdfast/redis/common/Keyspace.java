package dev.holdfast.redis.common;

import static dev.holdfast.redis.common.QueueProtocol.decodeText;
import static dev.holdfast.redis.common.QueueProtocol.escapeGlob;
import static dev.holdfast.spi.SharedLogger.LOGGER;

import dev.holdfast.LockInfo;
import dev.holdfast.redis.common.Transport.Primary;
import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.StoreException;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Operations on a whole namespace: checking its layout version and its servers, and listing its locks. */
final class Keyspace {
    private static final String FIRST_CURSOR = "0";
    private static final String KEYS_PER_SCAN = "1000";

    private final Transport transport;
    private final KeyLayout.Format format;
    private final ScriptCall layoutCheckCall;
    private final AtomicBoolean evictionWarningLogged = new AtomicBoolean();

    /** The layout version that the last {@link #verify} read, or null before the first. */
    private volatile @Nullable Object storedVersion;

    Keyspace(Transport transport, KeyLayout.Format format, boolean adminOnly) {
        this.transport = transport;
        this.format = format;
        layoutCheckCall = new ScriptCall(
                Script.LAYOUT,
                transport.getSlot(getVersionKey()),
                List.of(getVersionKey()),
                List.of(format.version(), QueueProtocol.encodeFlag(adminOnly)),
                ScriptCall.AckPolicy.NEVER);
    }

    private String getVersionKey() {
        return format.root() + "layout";
    }

    /** Throws if the layout version or the server version is unsupported, and logs an unsafe eviction policy. */
    void verify(Deadline deadline, Duration infoTimeout) {
        storedVersion = transport.run(layoutCheckCall, deadline).value();
        requireKnownLayout();
        for (Primary primary : transport.getPrimaries()) {
            try {
                readInfo(primary, deadline.halfway().within(infoTimeout)).logEvictionOnce(evictionWarningLogged);
            } catch (StoreException e) {
                // INFO only feeds a warning, so one unavailable shard must not fail the connect.
                LOGGER.log(Level.DEBUG, "Could not read the settings of " + primary, e);
            }
        }
    }

    void requireKnownLayout() {
        Object version = storedVersion;
        if (version != null) {
            QueueProtocol.requireLayout(getVersionKey(), format.version(), version);
        }
    }

    /** Returns a reply for each primary, which is empty if it denies {@code INFO}. */
    List<InfoReply> readAllInfo(Deadline deadline) {
        return transport.getPrimaries().stream()
                .map(primary -> readInfo(primary, deadline))
                .toList();
    }

    private static InfoReply readInfo(Primary primary, Deadline deadline) {
        try {
            return new InfoReply(primary.toString(), decodeText(primary.executeCommand(deadline, "INFO")));
        } catch (StoreException e) {
            if (e.isTransient()) {
                throw e;
            }
            return new InfoReply(primary.toString(), "");
        }
    }

    /** Runs {@code SCAN} on each primary. An index of names would slow every claim and release. */
    List<LockInfo> listLocks(
            String prefix, int limit, Function<String, ScriptCall> inspectCallFactory, Deadline deadline) {
        // The pattern also matches names that contain queueInfix and prefix, so each name is checked again.
        String pattern = escapeGlob(format.root()) + "{*" + escapeGlob(format.queueInfix() + prefix) + "*";
        List<LockInfo> locks = new ArrayList<>();
        Set<String> seenNames = new HashSet<>();
        for (Primary primary : transport.getPrimaries()) {
            String cursor = FIRST_CURSOR;
            do {
                List<?> page = (List<?>)
                        primary.executeCommand(deadline, "SCAN", cursor, "MATCH", pattern, "COUNT", KEYS_PER_SCAN);
                cursor = decodeText(page.get(0));
                List<?> keys = (List<?>) page.get(1);
                List<String> names = keys.stream()
                        .map(key -> parseLockName(decodeText(key)))
                        .filter(name -> name.startsWith(prefix) && seenNames.add(name))
                        .toList();
                locks.addAll(inspectLocksInUse(names, inspectCallFactory, deadline));
                if (locks.size() >= limit) {
                    return List.copyOf(locks.subList(0, limit));
                }
            } while (!cursor.equals(FIRST_CURSOR));
        }
        return List.copyOf(locks);
    }

    private String parseLockName(String key) {
        int infixIndex = key.indexOf(format.queueInfix(), format.root().length());
        return key.substring(infixIndex + format.queueInfix().length());
    }

    private List<LockInfo> inspectLocksInUse(
            List<String> names, Function<String, ScriptCall> inspectCallFactory, Deadline deadline) {
        if (names.isEmpty()) {
            return List.of();
        }
        var replies = transport.runAll(names.stream().map(inspectCallFactory).toList(), deadline.left(), deadline);
        List<LockInfo> locks = new ArrayList<>();
        for (int i = 0; i < names.size(); i++) {
            LockInfo lock = QueueProtocol.parseLockInfo(
                    names.get(i), replies.get(i).get().value());
            if (!lock.holders().isEmpty() || !lock.waiters().isEmpty()) {
                locks.add(lock);
            }
        }
        return List.copyOf(locks);
    }
}
