package dev.holdfast.zookeeper.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.holdfast.LockMode;
import dev.holdfast.LockOptions;
import dev.holdfast.fixtures.StubStoreContext;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.StoreException;
import dev.holdfast.spi.StoreFactory;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** A store with no engine above it, so that nothing polls, retries or releases unless the test does. */
public final class TestStore extends StubStoreContext implements AutoCloseable {
    public final Set<String> renewalRequests = ConcurrentHashMap.newKeySet();
    public final LockStore spi;

    private final LockOptions options;

    /** Shortened only during calls that are expected to time out. */
    public volatile Duration timeout;

    public TestStore(StoreFactory factory, LockOptions options) {
        super("t".repeat(20), options);
        this.options = options;
        timeout = options.storeTimeout();
        spi = factory.open(this);
    }

    public static TestStore open(String url, LockOptions options) {
        return new TestStore(context -> new ZooKeeperProvider().open(url, context), options);
    }

    public static Claim writer(String id) {
        return Claim.of(id, "a", LockMode.EXCLUSIVE, Duration.ofSeconds(30), "web-3");
    }

    public static Claim reader(String id) {
        return Claim.of(id, "a", LockMode.SHARED, Duration.ofSeconds(30), "web-3");
    }

    public ClaimStatus.State claim(Claim claim) {
        return spi.claim(claim).state();
    }

    public ClaimStatus.State renew(Claim claim) {
        return spi.renew(List.of(claim)).get(0).state();
    }

    public boolean release(String id) {
        return spi.release("a", id);
    }

    /**
     * Runs {@code calls} concurrently with a short timeout, and asserts that each throws a transient
     * {@link StoreException}.
     */
    void assertFailsTransiently(ThrowingCallable... calls) {
        timeout = Duration.ofSeconds(1);
        List<CompletableFuture<Throwable>> failures = Stream.of(calls)
                .map(call ->
                        CompletableFuture.supplyAsync(() -> catchThrowable(call), task -> new Thread(task).start()))
                .toList();
        for (CompletableFuture<Throwable> failure : failures) {
            assertThat(failure)
                    .succeedsWithin(Duration.ofSeconds(10))
                    .isInstanceOfSatisfying(
                            StoreException.class,
                            e -> assertThat(e.isTransient()).isTrue());
        }
        timeout = options.storeTimeout();
    }

    @Override
    public Duration timeout() {
        return timeout;
    }

    @Override
    public void renewNow(String claimId) {
        renewalRequests.add(claimId);
    }

    @Override
    public void renewAllNow() {
        renewalRequests.add("all");
    }

    @Override
    public void close() {
        spi.close();
    }
}
