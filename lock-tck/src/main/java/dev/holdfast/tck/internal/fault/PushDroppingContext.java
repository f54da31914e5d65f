package dev.holdfast.tck.internal.fault;

import dev.holdfast.spi.ForwardingStoreContext;
import dev.holdfast.spi.StoreContext;
import java.util.function.BooleanSupplier;

/** Drops the store's push notifications while {@code muted} is true. */
final class PushDroppingContext extends ForwardingStoreContext {
    private final BooleanSupplier muted;

    PushDroppingContext(StoreContext delegate, BooleanSupplier muted) {
        super(delegate);
        this.muted = muted;
    }

    @Override
    public void granted(String claimId, long token) {
        if (!muted.getAsBoolean()) {
            super.granted(claimId, token);
        }
    }

    @Override
    public void renewNow(String claimId) {
        if (!muted.getAsBoolean()) {
            super.renewNow(claimId);
        }
    }

    @Override
    public void renewAllNow() {
        if (!muted.getAsBoolean()) {
            super.renewAllNow();
        }
    }
}
