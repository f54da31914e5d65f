package dev.holdfast.cli;

import dev.holdfast.internal.memory.MemoryProvider;
import dev.holdfast.spi.LockProvider;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.StoreContext;

/** A backend that is not in the runnable jar. */
public final class CustomProvider implements LockProvider {
    @Override
    public boolean accepts(String url) {
        return url.startsWith("custom:");
    }

    @Override
    public LockStore open(String url, StoreContext context) {
        return new MemoryProvider().open("memory:", context);
    }
}
