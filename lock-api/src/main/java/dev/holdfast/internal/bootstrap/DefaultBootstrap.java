package dev.holdfast.internal.bootstrap;

import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.internal.connect.Providers;
import dev.holdfast.internal.migration.MovePlanner;
import dev.holdfast.internal.util.Bootstrap;
import dev.holdfast.spi.StoreFactory;

/** The only provider of {@link Bootstrap}. */
public final class DefaultBootstrap implements Bootstrap<LockClient, LockOptions, StoreFactory> {

    /** For {@link java.util.ServiceLoader}. */
    public DefaultBootstrap() {}

    @Override
    public LockClient connectToUrl(String url, LockOptions options) {
        return Providers.connect(url, options);
    }

    @Override
    public LockClient connectToStore(StoreFactory factory, LockOptions options) {
        return Providers.connect(factory, options);
    }

    @Override
    public long planMove(String fromUrl, String toUrl, LockOptions options) {
        return MovePlanner.planMove(fromUrl, toUrl, options);
    }

    @Override
    public long planShiftAbove(long token, String url, LockOptions options) {
        return MovePlanner.planShiftAbove(token, url, options);
    }
}
