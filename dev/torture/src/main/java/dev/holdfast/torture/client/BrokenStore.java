package dev.holdfast.torture.client;

import dev.holdfast.LockInfo;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.LockProvider;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Mark;
import dev.holdfast.spi.Marks;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.torture.model.Backend;
import dev.holdfast.torture.model.Workload;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;

/** A store with one deliberate defect, named by the prefix of its URL. It still provides mutual exclusion. */
record BrokenStore(LockStore delegate, Backend defect) implements LockStore {
    static LockStore open(String url, StoreContext context) {
        int colonIndex = url.indexOf(':');
        Backend defect = Backend.valueOf(url.substring(Backend.BROKEN_URL_PREFIX.length(), colonIndex));
        String delegateUrl = url.substring(colonIndex + 1);
        for (LockProvider provider : ServiceLoader.load(LockProvider.class)) {
            if (provider.accepts(delegateUrl)) {
                return new BrokenStore(provider.open(delegateUrl, context), defect);
            }
        }
        throw new IllegalArgumentException("No LockProvider accepts " + delegateUrl);
    }

    @Override
    public List<ClaimStatus> renew(List<Claim> claims) {
        return delegate.renew(claims).stream()
                .map(status -> defect == Backend.LOSES_HOLDS && status.state() == ClaimStatus.State.HELD
                        ? ClaimStatus.gone()
                        : status)
                .toList();
    }

    @Override
    public Optional<Marks> marks() {
        long excessMillis = defect == Backend.INFLATES_MARKS ? Workload.SLOT_MILLIS : 0;
        return delegate.marks().map(marks -> new Marks() {
            @Override
            public Mark read(String key) {
                return marks.read(key);
            }

            @Override
            public Mark raise(String key, long value, Duration keep) {
                return marks.raise(key, value + excessMillis, keep);
            }
        });
    }

    @Override
    public ClaimStatus claim(Claim claim) {
        return delegate.claim(claim);
    }

    @Override
    public boolean release(String name, String claimId) {
        return delegate.release(name, claimId);
    }

    @Override
    public void downgrade(Claim claim) {
        delegate.downgrade(claim);
    }

    @Override
    public LockInfo inspect(String name) {
        return delegate.inspect(name);
    }

    @Override
    public List<LockInfo> list(String prefix, int limit) {
        return delegate.list(prefix, limit);
    }

    @Override
    public void close() {
        delegate.close();
    }
}
