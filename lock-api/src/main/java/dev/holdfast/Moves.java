package dev.holdfast;

/**
 * Computes the token offset N for {@code move:N:…} and {@code shift:N:…} URLs, which migrate running clients to another
 * store. {@code holdfast move plan} does the same from a shell. Planning acquires a probe lock in each store, and
 * changes nothing else.
 *
 * <p>Each method throws {@link LockUnavailableException} if a store cannot be reached, and {@link
 * IllegalArgumentException}, with the cause, for a move that cannot work.
 */
public final class Moves {

    private Moves() {}

    /** Returns an N that puts the new store's tokens far above the old one's. The options apply to both URLs. */
    public static long plan(String fromUrl, String toUrl, LockOptions options) {
        return Locks.loadBootstrap().planMove(fromUrl, toUrl, options);
    }

    /** Returns an N that puts a store's tokens far above this {@link Hold#token()}, to repair a store whose tokens fell. */
    public static long planAbove(long token, String url, LockOptions options) {
        return Locks.loadBootstrap().planShiftAbove(token, url, options);
    }
}
