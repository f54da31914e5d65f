package dev.holdfast.internal.memory;

import dev.holdfast.spi.LockProvider;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.spi.StoreUrl;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Opens {@code memory:} and {@code memory:name}. Clients in one JVM that use the same name share their locks. */
public final class MemoryProvider implements LockProvider {
    private static final Map<String, MemoryServer> SERVERS_BY_NAME = new ConcurrentHashMap<>();

    /** For {@link java.util.ServiceLoader}. */
    public MemoryProvider() {}

    @Override
    public boolean accepts(String url) {
        return url.startsWith("memory:");
    }

    @Override
    public LockStore open(String url, StoreContext context) {
        StoreUrl parsed = StoreUrl.parse(url);
        parsed.allowOnly();
        String name = url.split("\\?", 2)[0].replaceFirst("^memory:\\s*(//)?", "");
        return new MemoryStore(
                SERVERS_BY_NAME.computeIfAbsent(name.strip(), _ -> new MemoryServer(System::nanoTime)), context);
    }

    @Override
    public String urlForms() {
        return "memory:";
    }
}
