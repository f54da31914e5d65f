package dev.holdfast.spi;

/**
 * A backend, loaded by {@link java.util.ServiceLoader}. It is an error if two providers accept the same URL.
 *
 * <p>The URL is trimmed, has a lower-case scheme, and lacks the options that {@link dev.holdfast.LockOptions} covers.
 * Parse it with {@link StoreUrl}.
 */
public interface LockProvider {

    /** Returns whether the URL is for this backend, by its scheme alone. */
    boolean accepts(String url);

    /**
     * Opens the store, as {@link StoreFactory#open} does.
     *
     * @throws IllegalArgumentException if the URL is malformed or has an unknown option
     */
    LockStore open(String url, StoreContext context);

    /**
     * Returns this backend's URL prefixes, such as {@code redis://}, for the error that lists the installed backends.
     */
    default String urlForms() {
        return getClass().getName();
    }
}
