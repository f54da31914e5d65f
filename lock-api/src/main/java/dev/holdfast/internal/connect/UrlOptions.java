package dev.holdfast.internal.connect;

import dev.holdfast.LockOptions;
import dev.holdfast.internal.util.OptionNames;
import dev.holdfast.spi.StoreUrl;

/** Reads the URL options that every backend accepts. */
public final class UrlOptions {

    private UrlOptions() {}

    /** Returns {@code options} with the values that {@code url} sets. */
    public static LockOptions overrideOptions(StoreUrl url, LockOptions options) {
        options = url.durationOption("lease").map(options::withLease).orElse(options);
        options = url.durationOption("store-timeout")
                .map(options::withStoreTimeout)
                .orElse(options);
        options = url.durationOption("connect-timeout")
                .map(options::withConnectTimeout)
                .orElse(options);
        options = url.option("namespace").map(options::withNamespace).orElse(options);
        return url.option("client-name").map(options::withClientName).orElse(options);
    }

    /** Returns {@code url} without those options, password included. */
    public static String toProviderUrl(StoreUrl url) {
        return url.without(OptionNames.COMMON.toArray(String[]::new)).withSecrets();
    }
}
