package dev.holdfast.tck.broken;

import dev.holdfast.spi.Mark;
import dev.holdfast.spi.StoreException;
import dev.holdfast.tck.broken.StoreState.StoredMark;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;

/** Stores whose marks have the wrong value. */
final class MarkValueDefects {
    private MarkValueDefects() {}

    @Breaks(rule = "15.1", check = "raiseKeepsMaximum", observed = "after a raise to 3 was 3, not 9")
    static final class LowersMark extends ReferenceStore {
        @Override
        StoredMark merge(StoredMark old, StoredMark requested) {
            return new StoredMark(requested.value(), super.merge(old, requested).expiryMillis());
        }
    }

    @Breaks(rule = "15.1", check = "raiseKeepsMaximum", observed = "after a raise to 10 was 9, not 10")
    static final class ComparesMarksAsText extends ReferenceStore {
        @Override
        StoredMark merge(StoredMark old, StoredMark requested) {
            return Long.toString(requested.value()).compareTo(Long.toString(old.value())) > 0 ? requested : old;
        }
    }

    @Breaks(rule = "15.1", check = "raiseKeepsMaximum", observed = "The response to a raise to 9 was 9, not 0")
    static final class ReturnsNewMark extends ReferenceStore {
        @Override
        public Mark raise(String key, long value, Duration keep) {
            super.raise(key, value, keep);
            return read(key);
        }
    }

    @Breaks(rule = "15.1", check = "markKeeps63Bits", observed = "was 9007199254740992, not 9007199254740993")
    static final class RoundsMarkToDouble extends ReferenceStore {
        @Override
        Mark toResponse(StoredMark mark) {
            return super.toResponse(new StoredMark((long) (double) mark.value(), mark.expiryMillis()));
        }
    }

    @Breaks(rule = "15.1", check = "markKeeps63Bits", observed = "was 9007199254740992, not 9007199254740993")
    static final class ComparesMarksAsDoubles extends ReferenceStore {
        @Override
        StoredMark merge(StoredMark old, StoredMark requested) {
            return (double) requested.value() > (double) old.value() ? requested : old;
        }
    }

    @Breaks(rule = "15.1", check = "concurrentRaisesAreAtomic", observed = "fit no order")
    static final class RaisesInTwoSteps extends ReferenceStore {
        @Override
        public Mark raise(String key, long value, Duration keep) {
            Mark before = read(key);
            LockSupport.parkNanos(5_000_000);
            super.raise(key, value, keep);
            return before;
        }
    }

    @Breaks(rule = "15.1", check = "concurrentRaisesAreAtomic", observed = "of a mark of 0, fit no order")
    static final class CreatesMarkInTwoSteps extends ReferenceStore {
        @Override
        public Mark raise(String key, long value, Duration keep) {
            Mark before = read(key);
            LockSupport.parkNanos(5_000_000);
            Mark replaced = super.raise(key, value, keep);
            return before.value() == 0 ? before : replaced;
        }
    }

    @Breaks(rule = "15.1", check = "readDoesNotAffectRaise", observed = "The response to the only raise")
    static final class RepairsMarkOnRead extends ReferenceStore {
        @Override
        public Mark read(String key) {
            LockSupport.parkNanos(1_000_000);
            return super.raise(key, super.read("copy of " + key).value(), FOREVER);
        }

        @Override
        public Mark raise(String key, long value, Duration keep) {
            super.raise("copy of " + key, value, keep);
            LockSupport.parkNanos(20_000_000);
            return super.raise(key, value, keep);
        }
    }

    @Breaks(rule = "15.1", check = "readSeesCompletedRaise", observed = "The mark that another client read next")
    static final class CachesMarks extends ReferenceStore {
        private final Map<String, Mark> cache = new ConcurrentHashMap<>();

        @Override
        public Mark read(String key) {
            return cache.computeIfAbsent(key, super::read);
        }

        @Override
        public Mark raise(String key, long value, Duration keep) {
            cache.remove(key);
            return super.raise(key, value, keep);
        }
    }

    @Breaks(rule = "15.1", check = "markCallTimesOutWithoutReply", observed = "A read with no reply returned normally")
    static final class ReturnsZeroMarkOnFailure extends TcpStore {
        @Override
        public Mark read(String key) {
            try {
                return super.read(key);
            } catch (StoreException e) {
                return toResponse(StoredMark.NONE);
            }
        }
    }

    @Breaks(rule = "15.2", check = "confusableKeysAreIndependent", observed = "The new mark \"A\"")
    static final class FoldsCaseOfKeys extends ReferenceStore {
        @Override
        String markKey(String key) {
            return queueKey(key.toLowerCase(Locale.ROOT));
        }
    }

    @Breaks(rule = "15.2", check = "confusableKeysAreIndependent", observed = "xb\" was 2, not 0")
    static final class TruncatesKeysToNameLength extends ReferenceStore {
        @Override
        String markKey(String key) {
            return queueKey(key.substring(0, Math.min(key.length(), 512)));
        }
    }

    @Breaks(rule = "15.2", check = "markNamespacesAreIndependent", observed = "\"bc\" of another namespace")
    static final class SharesMarksAmongNamespaces extends ReferenceStore {
        @Override
        String markKey(String key) {
            return key;
        }
    }

    @Breaks(rule = "15.2", check = "markNamespacesAreIndependent", observed = "\"c\" of another namespace")
    static final class JoinsNamespaceAndKey extends ReferenceStore {
        @Override
        String markKey(String key) {
            return context.namespace() + key;
        }
    }

    @Breaks(rule = "15.2", check = "marksAndLocksAreIndependent", observed = "after the release of a lock of its name")
    static final class DeletesMarkWithLock extends ReferenceStore {
        @Override
        void deleteQueue(String key) {
            super.deleteQueue(key);
            state.marks.remove(key);
        }
    }
}
