package dev.holdfast.internal.lock;

import dev.holdfast.LockOptions;
import dev.holdfast.spi.Claim;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Creates a client's claims, and finds each by its id until the first call to release it has returned. */
final class ClaimRegistry {
    private static final SecureRandom RANDOM = new SecureRandom();
    private static final int ID_LENGTH = 20;

    private final String clientId;
    private final String clientName;
    private final Duration lease;
    private final AtomicLong claimCount = new AtomicLong();
    private final Map<String, ClaimStateMachine> claimsById = new ConcurrentHashMap<>();

    ClaimRegistry(String clientId, LockOptions options) {
        this.clientId = clientId;
        clientName = options.clientName();
        lease = options.lease().truncatedTo(ChronoUnit.MILLIS);
    }

    static String newRandomId() {
        return RANDOM.ints(ID_LENGTH, 0, Character.MAX_RADIX)
                .mapToObj(digit -> Integer.toString(digit, Character.MAX_RADIX))
                .collect(Collectors.joining());
    }

    /** Returns the client's lease, in the whole milliseconds that stores get. */
    Duration getLease() {
        return lease;
    }

    Claim newClaim(LockRequest request, boolean mayWait) {
        String id = clientId + "-" + Long.toString(claimCount.incrementAndGet(), Character.MAX_RADIX);
        Claim claim = Claim.of(id, request.name(), request.mode(), request.computeLease(lease), clientName);
        return mayWait ? claim : claim.withoutWaiting();
    }

    void add(ClaimStateMachine claim) {
        claimsById.put(claim.getClaim().id(), claim);
    }

    void remove(ClaimStateMachine claim) {
        claimsById.remove(claim.getClaim().id());
    }

    @Nullable
    ClaimStateMachine findById(String claimId) {
        return claimsById.get(claimId);
    }

    /** Returns a live view. */
    Collection<ClaimStateMachine> getAll() {
        return claimsById.values();
    }
}
