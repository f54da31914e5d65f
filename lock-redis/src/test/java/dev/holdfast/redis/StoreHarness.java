package dev.holdfast.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.LockMode;
import dev.holdfast.LockOptions;
import dev.holdfast.fixtures.StubStoreContext;
import dev.holdfast.redis.internal.RedisProvider;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.ClaimStatus.State;
import dev.holdfast.spi.LockStore;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;

/** A store without an engine, so that nothing polls or retries. It records the store's callbacks. */
public final class StoreHarness extends StubStoreContext implements AutoCloseable {
    private final AtomicInteger claimCount = new AtomicInteger();
    private final List<String> renewalRequests = new CopyOnWriteArrayList<>();
    private final AtomicInteger reconnectCount = new AtomicInteger();
    private final LockStore store;

    public StoreHarness(String url) {
        this(url, Duration.ofSeconds(10));
    }

    StoreHarness(String url, Duration timeout) {
        super(
                UUID.randomUUID().toString().replace("-", "").substring(0, 20),
                LockOptions.defaults().withLease(Duration.ofMinutes(5)).withStoreTimeout(timeout));
        store = new RedisProvider().open(url, this);
    }

    public LockStore getStore() {
        return store;
    }

    public Claim newClaim(String name, LockMode mode, String owner) {
        return Claim.of(clientId() + "-" + claimCount.incrementAndGet(), name, mode, lease(), owner);
    }

    /** Sends an exclusive claim, and asserts that its state is {@code expected}. */
    Claim claim(String name, State expected) {
        Claim claim = newClaim(name, LockMode.EXCLUSIVE, "test");
        assertThat(store.claim(claim).state()).isEqualTo(expected);
        return claim;
    }

    ClaimStatus renew(Claim claim) {
        return store.renew(List.of(claim)).get(0);
    }

    void release(Claim claim) {
        assertThat(store.release(claim.name(), claim.id())).isTrue();
    }

    /** Returns the tokens that were pushed, by claim id. */
    Map<String, Long> getGrants() {
        return grants;
    }

    /** Returns the claim ids that the store passed to {@link #renewNow}. */
    List<String> getRenewalRequests() {
        return renewalRequests;
    }

    /** Returns how often the store said that pushes may have been missed. */
    int getReconnectCount() {
        return reconnectCount.get();
    }

    @Override
    public void renewNow(String claimId) {
        renewalRequests.add(claimId);
    }

    @Override
    public void renewAllNow() {
        reconnectCount.incrementAndGet();
    }

    @Override
    public void close() {
        store.close();
    }
}
