package dev.holdfast.internal.migration;

import dev.holdfast.LockOptions;
import dev.holdfast.internal.connect.Providers;
import dev.holdfast.internal.connect.UrlOptions;
import dev.holdfast.internal.util.OptionNames;
import dev.holdfast.spi.LockProvider;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.MoveUrl;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.spi.StoreUrl;

/**
 * Opens {@code move:N:URL} and {@code shift:N:URL}. The first has the old store's URL in the option {@code from-url}.
 */
public final class MoveProvider implements LockProvider {

    /** For {@link java.util.ServiceLoader}. */
    public MoveProvider() {}

    @Override
    public boolean accepts(String url) {
        return MoveUrl.hasPrefix(url);
    }

    @Override
    public LockStore open(String url, StoreContext context) {
        MoveUrl move = MoveUrl.parse(url);
        StoreUrl newUrl = move.target().without(OptionNames.FROM_URL);
        if (!move.isMove()) {
            return TokenOffsetStore.open(move.tokenOffset(), Providers.createFactory(newUrl), context);
        }
        StoreUrl oldUrl = MoveUrl.parseSource(move.target()
                .option(OptionNames.FROM_URL)
                .orElseThrow(() -> new IllegalArgumentException("A move: URL needs the old store's URL beside it: set"
                        + " HOLDFAST_FROM_URL, the property holdfast.from-url, or LockOptions.withMovingFrom")));
        String oldNamespace = UrlOptions.overrideOptions(
                        oldUrl, LockOptions.defaults().withNamespace(context.namespace()))
                .namespace();
        if (UrlOptions.toProviderUrl(oldUrl).equals(UrlOptions.toProviderUrl(newUrl))
                && oldNamespace.equals(context.namespace())) {
            throw new IllegalArgumentException(DualWriteStore.SAME_STORE_MESSAGE);
        }
        return DualWriteStore.open(
                move.tokenOffset(),
                Providers.createFactory(oldUrl),
                oldNamespace,
                Providers.createFactory(newUrl),
                context);
    }

    @Override
    public String urlForms() {
        return "move:N:URL, shift:N:URL";
    }
}
