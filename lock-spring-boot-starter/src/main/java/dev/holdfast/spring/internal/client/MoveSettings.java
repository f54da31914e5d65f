package dev.holdfast.spring.internal.client;

import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.spi.MoveUrl;
import dev.holdfast.spi.StoreUrl;
import java.util.List;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Ensures that {@code holdfast.from-url} is never ignored: an instance that ignored it would not exclude the others. */
public final class MoveSettings {
    private MoveSettings() {}

    /** Names the store, and during a move the old one too, with no password. */
    public static String describe(String url, LockOptions options) {
        String store = redactUrl(url) + ", from holdfast.url";
        try {
            return options.movingFrom()
                    .filter(old -> store.startsWith("move:"))
                    .map(old -> store + ", and " + redactUrl(old) + ", from holdfast.from-url")
                    .orElse(store);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("holdfast.from-url is malformed. " + e.getMessage(), e);
        }
    }

    private static String redactUrl(String url) {
        return MoveUrl.hasPrefix(url)
                ? MoveUrl.parse(url).toString()
                : StoreUrl.parse(url).toString();
    }

    static void rejectFromUrlWithoutUrl(LockOptions options) {
        if (options.movingFrom().isPresent()) {
            throw new IllegalStateException("holdfast.from-url is set, but holdfast.url is not. A move needs a URL for"
                    + " each store, and holdfast.backend gives none: set holdfast.url to move:N: and the new store's"
                    + " URL, or remove holdfast.from-url");
        }
    }

    /** The application's client got the old store with our options, or else found it in the environment by itself. */
    static void requireMoving(ConfigurableListableBeanFactory beans, String clientBean) {
        LockClient client = beans.getBean(clientBean, LockClient.class);
        if (!List.of(beans.getDependenciesForBean(clientBean)).contains(ClientConfiguration.OPTIONS_BEAN)
                && !client.admin().isMoving()) {
            throw new IllegalStateException("holdfast.from-url is set, but the application's LockClient bean '"
                    + clientBean + "' is not moving, and would not exclude the instances that are. Connect it to the"
                    + " move:N: URL with the LockOptions bean holdfastLockOptions, or remove holdfast.from-url");
        }
    }
}
