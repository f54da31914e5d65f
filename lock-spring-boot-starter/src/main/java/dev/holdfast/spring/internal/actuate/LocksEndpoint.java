package dev.holdfast.spring.internal.actuate;

import dev.holdfast.ClaimInfo;
import dev.holdfast.LockClient;
import dev.holdfast.LockInfo;
import dev.holdfast.LockMode;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.InvalidEndpointRequestException;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;

/** Lists the locks in use. */
@Endpoint(id = "locks")
final class LocksEndpoint {
    private static final int DEFAULT_LIMIT = 100;
    private static final int MAX_LIMIT = 1000;

    record Listing(List<LockView> locks, boolean truncated) {}

    record LockView(String name, List<ClaimView> holders, List<ClaimView> waiters) {}

    record ClaimView(String id, String client, LockMode mode, long ageMillis) {}

    private final LockClient client;

    LocksEndpoint(LockClient client) {
        this.client = client;
    }

    @ReadOperation
    Listing locks(@Nullable String prefix, @Nullable Integer limit) {
        int maxCount = limit == null ? DEFAULT_LIMIT : limit;
        if (maxCount < 1 || maxCount > MAX_LIMIT) {
            throw newBadRequestException("The limit must be from 1 to " + MAX_LIMIT + ", but is " + maxCount);
        }
        List<LockInfo> found;
        try {
            found = client.admin().list(prefix == null ? "" : prefix, maxCount + 1);
        } catch (IllegalArgumentException e) {
            throw newBadRequestException(String.valueOf(e.getMessage()));
        }
        List<LockView> locks = found.stream()
                .limit(maxCount)
                .map(lock -> new LockView(lock.name(), toClaimViews(lock.holders()), toClaimViews(lock.waiters())))
                .toList();
        return new Listing(locks, found.size() > maxCount);
    }

    private static List<ClaimView> toClaimViews(List<ClaimInfo> claims) {
        return claims.stream()
                .map(claim -> new ClaimView(
                        claim.id(),
                        claim.clientName(),
                        claim.mode(),
                        claim.age().toMillis()))
                .toList();
    }

    private static InvalidEndpointRequestException newBadRequestException(String reason) {
        return new InvalidEndpointRequestException(reason, reason);
    }
}
