package dev.holdfast.spi;

/** Opens a store without a URL, usually on a client that the application supplies. */
@FunctionalInterface
public interface StoreFactory {

    /**
     * Opens the store and checks, within {@link StoreContext#connectTimeout()}, that it responds and that its stored
     * layout has a known version. On failure it leaves nothing open. With {@link dev.holdfast.LockOptions#withFailFast}
     * off, it is called again after a transient failure.
     *
     * @throws StoreException with the cause in its message
     */
    LockStore open(StoreContext context);
}
