package dev.holdfast.internal.memory;

import dev.holdfast.LockInfo;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.Mark;
import dev.holdfast.spi.Marks;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.spi.StoreException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** One client's connection to a {@link MemoryServer}. A test can make it unreachable. */
public final class MemoryStore implements LockStore, Marks {
    private final MemoryServer server;
    private final StoreContext context;
    private volatile boolean reachable = true;

    /** Connects a client to the server. */
    public MemoryStore(MemoryServer server, StoreContext context) {
        this.server = server;
        this.context = context;
    }

    /** Starts or ends a simulated outage. */
    public void setReachable(boolean reachable) {
        this.reachable = reachable;
        if (reachable) {
            context.renewAllNow();
        }
    }

    /** Removes a claim, even during a simulated outage. */
    public void removeClaim(String name, String claimId) {
        server.release(toKey(name), claimId);
    }

    @Override
    public ClaimStatus claim(Claim claim) {
        return requireReachable().claim(toKey(claim.name()), claim, token -> {
            if (reachable) {
                context.granted(claim.id(), token);
            }
        });
    }

    @Override
    public List<ClaimStatus> renew(List<Claim> claims) {
        return claims.stream()
                .map(claim -> requireReachable().renew(toKey(claim.name()), claim.id()))
                .toList();
    }

    @Override
    public boolean release(String name, String claimId) {
        return requireReachable().release(toKey(name), claimId);
    }

    @Override
    public void downgrade(Claim claim) {
        requireReachable().downgrade(toKey(claim.name()), claim.id());
    }

    @Override
    public LockInfo inspect(String name) {
        return requireReachable().inspect(toKey(name));
    }

    @Override
    public List<LockInfo> list(String prefix, int limit) {
        return requireReachable().list(context.namespace(), prefix, limit);
    }

    @Override
    public Optional<Marks> marks() {
        return Optional.of(this);
    }

    @Override
    public Mark read(String key) {
        return requireReachable().marks.read(toKey(key));
    }

    @Override
    public Mark raise(String key, long value, Duration retention) {
        return requireReachable().marks.raise(toKey(key), value, retention);
    }

    @Override
    public boolean keepsTimeout() {
        return true;
    }

    @Override
    public String server() {
        return "Memory of this JVM";
    }

    @Override
    public List<String> warnings() {
        return List.of("A memory: store excludes nothing outside this JVM.");
    }

    @Override
    public void close() {
        server.removeExpiredClaims();
    }

    private MemoryServer requireReachable() {
        if (!reachable) {
            throw StoreException.transientFailure(
                    "The memory store is unreachable: MemoryFaults.startOutage() was called", null);
        }
        return server;
    }

    private MemoryServer.Key toKey(String name) {
        return new MemoryServer.Key(context.namespace(), name);
    }
}
