package dev.holdfast.tck.broken;

import dev.holdfast.tck.broken.StoreState.Entry;
import java.util.Comparator;
import java.util.List;

/** Stores that trust the wall clock of their client. */
final class ClockDefects {
    private ClockDefects() {}

    @Breaks(rule = "6.8", check = "skewedClientKeepsExclusion", observed = "an hour fast took a lock")
    static final class ReadsClientClock extends FileStore {
        @Override
        long nowMillis() {
            return System.currentTimeMillis();
        }
    }

    @Breaks(rule = "6.8", check = "skewedClientSeesCorrectAges", observed = "The age of a hold")
    static final class AgesByClientClock extends FileStore {
        @Override
        void grantEntry(Entry entry) {
            super.grantEntry(entry);
            entry.sinceMillis = System.currentTimeMillis();
        }

        @Override
        long getAgeMillis(Entry entry) {
            return entry.holds() ? System.currentTimeMillis() - entry.sinceMillis : super.getAgeMillis(entry);
        }
    }

    @Breaks(rule = "6.8", check = "skewedWaiterKeepsPosition", observed = "ahead of an earlier waiter")
    static final class OrdersByClientClock extends FileStore {
        @Override
        Entry enqueue(List<Entry> queue, Entry entry) {
            entry.sortKey = System.currentTimeMillis();
            queue.add(entry);
            queue.sort(Comparator.comparing((Entry each) -> !each.holds()).thenComparingLong(each -> each.sortKey));
            return entry;
        }
    }
}
