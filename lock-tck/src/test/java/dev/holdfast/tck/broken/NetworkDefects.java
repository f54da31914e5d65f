package dev.holdfast.tck.broken;

import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.StoreException;
import java.io.IOException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Stores that get timeouts, broken connections or closing wrong. */
final class NetworkDefects {
    private NetworkDefects() {}

    @Breaks(rule = "3.2", check = "attemptTimesOutWhenStoreHangs", observed = "over the bound")
    static final class ExceedsTimeout extends TcpStore {
        @Override
        int timeoutMillis() {
            return 3 * super.timeoutMillis();
        }
    }

    @Breaks(rule = "3.3", check = "unreachableStoreIsNotBusy", observed = "did not throw LockUnavailableException")
    static final class ReturnsBusyWhenDown extends TcpStore {
        @Override
        public ClaimStatus claim(Claim claim) {
            try {
                return super.claim(claim);
            } catch (StoreException e) {
                return ClaimStatus.busy();
            }
        }
    }

    @Breaks(
            rule = "3.3",
            check = "lockRetriesThroughOutage",
            observed = "Unexpected dev.holdfast.LockUnavailableException")
    static final class FailsPermanentlyOnReset extends TcpStore {
        @Override
        StoreException translateFailure(IOException failure) {
            return StoreException.permanentFailure("No response", failure);
        }
    }

    @Breaks(rule = "6.6", check = "shortConnectionFailureLosesNoHold", observed = "short outage")
    static final class ReturnsGoneWhenDown extends TcpStore {
        @Override
        ClaimStatus renewOne(Claim claim) {
            try {
                return super.renewOne(claim);
            } catch (StoreException e) {
                return ClaimStatus.gone();
            }
        }
    }

    @Breaks(rule = "7.2", check = "releaseCompletesAfterOutage", observed = "LockLostException")
    static final class ReturnsFalseWhenDown extends TcpStore {
        @Override
        public boolean release(String name, String claimId) {
            try {
                return super.release(name, claimId);
            } catch (StoreException e) {
                return false;
            }
        }
    }

    @Breaks(rule = "10.3", check = "closeLeavesNoConnection", observed = "A connection was open")
    static final class LeavesConnectionOpen extends TcpStore {
        /** Prevents the garbage collector from closing the sockets. */
        private static final Set<Object> RETAINED = ConcurrentHashMap.newKeySet();

        @Override
        public void close() {
            RETAINED.add(this);
        }
    }
}
