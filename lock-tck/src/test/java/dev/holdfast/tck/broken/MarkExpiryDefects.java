package dev.holdfast.tck.broken;

import dev.holdfast.spi.Mark;
import dev.holdfast.tck.broken.StoreState.StoredMark;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** Stores whose marks have the wrong expiry or store time. */
final class MarkExpiryDefects {
    private MarkExpiryDefects() {}

    @Breaks(rule = "15.3", check = "markExpiresAfterRetention", observed = "A mark had not expired")
    static final class NeverExpiresMarks extends ReferenceStore {
        @Override
        public Mark raise(String key, long value, Duration keep) {
            return super.raise(key, value, FOREVER);
        }
    }

    @Breaks(rule = "15.3", check = "markExpiresAfterRetention", observed = "The expiry of a mark came after")
    static final class KeepsMarksForWholeSeconds extends ReferenceStore {
        @Override
        public Mark raise(String key, long value, Duration keep) {
            return super.raise(key, value, Duration.ofSeconds(keep.toSeconds()));
        }
    }

    @Breaks(rule = "15.3", check = "markExpiresAfterRetention", observed = "An expired mark that was raised to 3 was 9")
    static final class RevivesExpiredMark extends ReferenceStore {
        @Override
        public Mark raise(String key, long value, Duration keep) {
            StoredMark stored = atomically(() -> state.marks.getOrDefault(markKey(key), StoredMark.NONE));
            return super.raise(key, Math.max(value, stored.value()), keep);
        }
    }

    @Breaks(rule = "15.3", check = "raiseKeepsLatestExpiry", observed = "kept long at 5, then briefly")
    static final class ShortensMarkExpiry extends ReferenceStore {
        @Override
        StoredMark merge(StoredMark old, StoredMark requested) {
            return new StoredMark(super.merge(old, requested).value(), requested.expiryMillis());
        }
    }

    @Breaks(rule = "15.3", check = "raiseKeepsLatestExpiry", observed = "kept briefly at 5, then long")
    static final class ExtendsOnlyMarksThatRise extends ReferenceStore {
        @Override
        StoredMark merge(StoredMark old, StoredMark requested) {
            return requested.value() > old.value() ? super.merge(old, requested) : old;
        }
    }

    @Breaks(rule = "15.3", check = "markOutlivesClient", observed = "of a client that has closed was 0")
    static final class LosesMarksWithClient extends ReferenceStore {
        private final Set<String> raised = ConcurrentHashMap.newKeySet();

        @Override
        public Mark raise(String key, long value, Duration keep) {
            raised.add(markKey(key));
            return super.raise(key, value, keep);
        }

        @Override
        public void close() {
            atomically(() -> state.marks.keySet().removeAll(raised));
        }
    }

    @Breaks(rule = "15.3", check = "markOutlivesRestart", observed = "The mark after a restart was 0")
    static final class LosesMarksInCrash extends ReferenceStore {
        @Override
        void restart() {
            atomically(() -> state.marks.keySet().removeIf(key -> true));
        }
    }

    @Breaks(rule = "15.3", check = "responseHasCurrentStoreTime", observed = "The store's time was")
    static final class ReturnsLocalTime extends ReferenceStore {
        @Override
        long markTimeMillis() {
            return super.markTimeMillis() + Duration.ofHours(2).toMillis();
        }
    }

    @Breaks(rule = "15.3", check = "responseHasCurrentStoreTime", observed = "The store's time moved by 0.00 s")
    static final class ReturnsTimeOfFirstCall extends ReferenceStore {
        private final AtomicLong first = new AtomicLong();

        @Override
        long markTimeMillis() {
            return first.updateAndGet(millis -> millis == 0 ? super.markTimeMillis() : millis);
        }
    }

    @Breaks(
            rule = "15.3",
            check = "marksIgnoreClientClock",
            observed = "To a client whose clock is fast, the store's time")
    static final class TimesMarksByClientClock extends FileStore {
        @Override
        long markTimeMillis() {
            return System.currentTimeMillis();
        }
    }
}
