package dev.holdfast.internal.migration;

import dev.holdfast.spi.ForwardingStoreContext;
import dev.holdfast.spi.StoreContext;
import java.util.function.ObjLongConsumer;

/** The context of a wrapped store: it has its own namespace, and its pushed grants go to the wrapper. */
final class WrappedStoreContext extends ForwardingStoreContext {
    private final String namespace;
    private final ObjLongConsumer<String> onGranted;

    WrappedStoreContext(StoreContext engine, String namespace, ObjLongConsumer<String> onGranted) {
        super(engine);
        this.namespace = namespace;
        this.onGranted = onGranted;
    }

    @Override
    public String namespace() {
        return namespace;
    }

    @Override
    public void granted(String claimId, long token) {
        onGranted.accept(claimId, token);
    }
}
