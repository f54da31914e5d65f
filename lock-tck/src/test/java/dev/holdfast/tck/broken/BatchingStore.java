package dev.holdfast.tck.broken;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.ReleaseStatus;
import java.util.List;

/** A correct store in two partitions, which takes a batch of claims or releases in one round trip. */
public class BatchingStore extends TcpStore {
    @Override
    public int callsBeforeBatching() {
        return 2;
    }

    @Override
    public String partition(String name) {
        return name.hashCode() % 2 == 0 ? "even" : "odd";
    }

    @Override
    public List<ClaimStatus> claimAll(List<Claim> claims) {
        return atomically(() -> withoutRoundTrips().claimAll(claims));
    }

    @Override
    public List<ReleaseStatus> releaseAll(List<Claim> claims) {
        return atomically(() -> withoutRoundTrips().releaseAll(claims));
    }

    /** Returns the same locks, with no round trip for each step. */
    final ReferenceStore withoutRoundTrips() {
        ReferenceStore local = new ReferenceStore();
        local.state = state;
        local.context = context;
        return local;
    }
}
