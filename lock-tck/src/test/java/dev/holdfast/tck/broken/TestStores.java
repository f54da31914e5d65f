package dev.holdfast.tck.broken;

import dev.holdfast.spi.LockProvider;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.spi.StoreUrl;
import dev.holdfast.tck.StoreFixture;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** Opens {@code test-store://HOST:PORT/CLASS?directory=PATH}. Clients with one class and directory share their locks. */
public final class TestStores implements LockProvider {
    private static final Map<String, StoreState> STATES = new ConcurrentHashMap<>();

    public static List<Class<?>> listBrokenStores() {
        return Stream.of(
                        QueueDefects.class,
                        LeaseDefects.class,
                        NetworkDefects.class,
                        OperationDefects.class,
                        BatchDefects.class,
                        ClockDefects.class,
                        DurabilityDefects.class,
                        ExpiryDefects.class,
                        MarkValueDefects.class,
                        MarkExpiryDefects.class,
                        ListingDefects.class)
                .flatMap(group -> Stream.<Class<?>>of(group.getDeclaredClasses()))
                .sorted(Comparator.comparing(Class::getSimpleName))
                .toList();
    }

    public static Class<?> findBrokenStore(String name) {
        return listBrokenStores().stream()
                .filter(each -> each.getSimpleName().equals(name))
                .findFirst()
                .orElseThrow();
    }

    public static StoreFixture newFixture(Class<?> store, Path directory) {
        return new StoreFixture() {
            @Override
            public String url() {
                return "test-store://" + serverAddress().getHostString() + ":"
                        + serverAddress().getPort() + "/" + store.getName() + "?directory="
                        + directory.toUri().getRawPath();
            }

            @Override
            public InetSocketAddress serverAddress() {
                return EchoServer.ADDRESS;
            }

            @Override
            public boolean spansProcesses() {
                return store == QueueDefects.GuardsOneJvmOnly.class || FileStore.class.isAssignableFrom(store);
            }

            @Override
            public String urlWithWrongPassword(String password) {
                return url() + "&password=" + password;
            }

            @Override
            public void dropClaim(String namespace, String name) {
                StoreState state = createStore(url()).state;
                synchronized (state) {
                    state.queues.keySet().removeIf(key -> key.startsWith(namespace));
                }
            }

            @Override
            public long countAfterCleanUp(String namespace) {
                ReferenceStore store = createStore(url());
                StoreState state = store.state;
                synchronized (state) {
                    store.sweep();
                    return state.queues.keySet().stream()
                            .filter(key -> key.startsWith(namespace))
                            .count();
                }
            }

            @Override
            public void restartKeepingData() {
                createStore(url()).restart();
            }
        };
    }

    @Override
    public boolean accepts(String url) {
        return url.startsWith("test-store:");
    }

    @Override
    public LockStore open(String url, StoreContext context) {
        StoreUrl.parse(url).allowOnly("directory", "password");
        ReferenceStore store = createStore(url);
        store.context = context;
        store.connect(url);
        return store;
    }

    private static ReferenceStore createStore(String url) {
        StoreUrl parsed = StoreUrl.parse(url);
        try {
            ReferenceStore store = Class.forName(parsed.path().substring(1))
                    .asSubclass(ReferenceStore.class)
                    .getDeclaredConstructor()
                    .newInstance();
            store.state = STATES.computeIfAbsent(
                    parsed.path() + parsed.option("directory").orElseThrow(), _ -> new StoreState());
            return store;
        } catch (ReflectiveOperationException e) {
            throw new IllegalArgumentException(e);
        }
    }
}
