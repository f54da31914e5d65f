package dev.holdfast.internal.migration;

import dev.holdfast.Hold;
import dev.holdfast.LockOptions;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.internal.client.DefaultLockClient;
import dev.holdfast.internal.connect.Providers;
import dev.holdfast.internal.util.ReservedNames;
import dev.holdfast.internal.util.Tokens;
import dev.holdfast.spi.Marks;
import dev.holdfast.spi.MoveUrl;
import dev.holdfast.spi.StoreException;
import dev.holdfast.spi.StoreUrl;
import java.util.UUID;

/** Computes the token offset N for a move or a repair. */
public final class MovePlanner {
    /**
     * The new tokens start this far above the old. Tokens that follow a microsecond clock need over a year to catch up.
     */
    private static final long TOKEN_MARGIN = 1L << 45;

    private MovePlanner() {}

    public static long planMove(String fromUrl, String toUrl, LockOptions options) {
        StoreUrl source = MoveUrl.parseSource(fromUrl);
        StoreUrl target = MoveUrl.parseTarget(toUrl);
        try (DefaultLockClient oldClient = connect(source, options);
                DefaultLockClient newClient = connect(target, options);
                Hold oldHold = acquireProbe(oldClient)) {
            if (!newClient.admin().inspect(oldHold.name()).holders().isEmpty()) {
                throw new IllegalArgumentException(DualWriteStore.SAME_STORE_MESSAGE);
            }
            return computeOffset(oldHold.token(), newClient);
        }
    }

    public static long planShiftAbove(long token, String url, LockOptions options) {
        if (token < 0) {
            throw new IllegalArgumentException("token must not be negative, but is " + token);
        }
        try (DefaultLockClient newClient = connect(MoveUrl.parseTarget(url), options)) {
            return computeOffset(token, newClient);
        }
    }

    private static DefaultLockClient connect(StoreUrl url, LockOptions options) {
        return Providers.connect(url.withSecrets(), options.withMovingFrom("").withFailFast(true));
    }

    private static Hold acquireProbe(DefaultLockClient client) {
        return client.lock(ReservedNames.toProbeName(UUID.randomUUID().toString()))
                .tryAcquire()
                .orElseThrow();
    }

    private static long computeOffset(long holdToken, DefaultLockClient newClient) {
        Marks marks = newClient
                .engine()
                .getStore()
                .marks()
                .orElseThrow(() -> new IllegalArgumentException(
                        "The new store's backend keeps no marks, so its clients could not agree on the cut-over"));
        long newStoreToken;
        try (Hold probeHold = acquireProbe(newClient)) {
            newStoreToken = probeHold.token() >> Tokens.PASS_BITS;
        }
        // N must exceed the shift mark of an earlier move or repair, or that mark would look like this move's cut-over.
        long minOffset = Math.max(
                readMark(newClient, marks, ReservedNames.SHIFT_MARK) + 1,
                readMark(newClient, marks, ReservedNames.MOVE_MARK));
        long offset = Math.max((holdToken >> Tokens.PASS_BITS) - newStoreToken + TOKEN_MARGIN, minOffset);
        if (offset > MoveUrl.MAX_TOKEN_OFFSET || newStoreToken + offset >= Tokens.LIMIT - TOKEN_MARGIN) {
            throw new IllegalArgumentException("Tokens above " + holdToken + " would overflow in the new store");
        }
        return offset;
    }

    private static long readMark(DefaultLockClient client, Marks marks, String key) {
        try {
            return client.engine()
                    .getPrimitives()
                    .callStore(store -> marks.read(key))
                    .value();
        } catch (StoreException e) {
            throw new LockUnavailableException("The new store's marks could not be read: " + e.getMessage(), e);
        }
    }
}
