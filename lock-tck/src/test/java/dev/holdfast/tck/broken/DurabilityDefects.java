package dev.holdfast.tck.broken;

import dev.holdfast.tck.broken.StoreState.Entry;
import java.util.List;

/** Stores that respond before what they wrote is durable. Their token counters are durable. */
final class DurabilityDefects {
    private DurabilityDefects() {}

    @Breaks(rule = "6.3", check = "claimOutlivesRestart", observed = "after a restart")
    static final class LosesClaimsInCrash extends ReferenceStore {
        @Override
        void restart() {
            atomically(() -> state.queues.keySet().removeIf(key -> true));
        }
    }

    @Breaks(rule = "6.3", check = "claimOutlivesRestart", observed = "\"last\" was granted")
    static final class LosesLastClaimInCrash extends ReferenceStore {
        @Override
        void restart() {
            atomically(() -> {
                state.queues.values().forEach(queue -> queue.removeIf(entry -> entry.token == state.lastToken));
                return state;
            });
        }
    }

    @Breaks(rule = "6.3", check = "claimOutlivesRestart", observed = "\"renewed\" was granted")
    static final class LosesRenewalsInCrash extends ReferenceStore {
        @Override
        void restart() {
            atomically(() -> {
                for (List<Entry> queue : state.queues.values()) {
                    queue.forEach(entry -> entry.expiryMillis = entry.sinceMillis + entry.leaseMillis);
                }
                return state;
            });
        }
    }
}
