package dev.holdfast;

import dev.holdfast.internal.util.Bootstrap;
import dev.holdfast.internal.util.ConfiguredUrls;
import dev.holdfast.spi.StoreFactory;
import java.util.Objects;
import java.util.ServiceLoader;

/**
 * Connects to a lock store.
 *
 * <pre>{@code
 * try (LockClient locks = Locks.connect("redis://localhost:6379");
 *         Hold hold = locks.lock("tickets").acquire(Duration.ofSeconds(5))) {
 *     storage.write(data, hold.token());
 * }
 * }</pre>
 *
 * <p>The URL selects the backend from those on the class path or module path. Each method checks that the store responds,
 * and throws {@link LockUnavailableException}, naming the cause, if it does not. A URL that is malformed, has an unknown
 * option or matches no backend causes an {@link IllegalArgumentException}.
 */
public final class Locks {

    private Locks() {}

    /**
     * Connects to the URL in the system property {@code holdfast.url}, or else in the environment variable {@code
     * HOLDFAST_URL}. A blank one counts as not set. During a move, {@code holdfast.from-url} or {@code HOLDFAST_FROM_URL}
     * names the old store.
     *
     * @throws IllegalStateException if neither is set
     */
    public static LockClient connect() {
        String url = ConfiguredUrls.findUrl()
                .orElseThrow(() -> new IllegalStateException("No lock store is configured: set the system property"
                        + " holdfast.url or the environment variable HOLDFAST_URL, as in redis://localhost:6379"));
        return connect(
                url,
                LockOptions.defaults()
                        .withMovingFrom(ConfiguredUrls.findFromUrl().orElse("")));
    }

    /** Connects with the default options. */
    public static LockClient connect(String url) {
        return connect(url, LockOptions.defaults());
    }

    /** Connects with these options, except for those that the URL sets. */
    public static LockClient connect(String url, LockOptions options) {
        return loadBootstrap()
                .connectToUrl(Objects.requireNonNull(url, "url"), Objects.requireNonNull(options, "options"));
    }

    /**
     * Connects to a store that has no URL, such as one on the application's own connection pool. Backends call this.
     */
    public static LockClient connect(StoreFactory factory, LockOptions options) {
        if (Objects.requireNonNull(options, "options").movingFrom().isPresent()) {
            throw new IllegalArgumentException(
                    "A move needs a URL for the new store too: connect to move:N: and that URL, with no supplied client");
        }
        return loadBootstrap().connectToStore(Objects.requireNonNull(factory, "factory"), options);
    }

    @SuppressWarnings("unchecked") // The only provider is in this module, and has these type arguments.
    static Bootstrap<LockClient, LockOptions, StoreFactory> loadBootstrap() {
        return ServiceLoader.load(Bootstrap.class, Locks.class.getClassLoader())
                .findFirst()
                .orElseThrow(() -> new IllegalStateException("META-INF/services/" + Bootstrap.class.getName()
                        + " is missing. A shaded jar must merge META-INF/services."));
    }
}
