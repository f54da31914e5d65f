package dev.holdfast.internal.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.holdfast.ClaimInfo;
import dev.holdfast.Hold;
import dev.holdfast.LockInfo;
import dev.holdfast.LockListener;
import dev.holdfast.LockLostException;
import dev.holdfast.LockMode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** What a lock means, with no store, time or threads: who has it, and which tokens have been given out. */
final class LockModel implements LockListener {
    private final Predicate<String> isLossAllowed;
    private final List<TrackedHold> trackedHolds = new ArrayList<>();
    private int acquiredEventCount;
    private int endedEventCount;

    LockModel(Predicate<String> isLossAllowed) {
        this.isLossAllowed = isLossAllowed;
    }

    final class TrackedHold {
        private final Hold hold;
        private final String clientName;
        private final long token;
        private final boolean wasExclusive;
        private final boolean limited;
        private boolean exclusive;
        private boolean seenInvalid;
        private boolean releaseThrew;
        private int lossCallbackCount;

        private TrackedHold(Hold hold, String clientName, boolean exclusive, boolean limited) {
            this.hold = hold;
            this.clientName = clientName;
            this.exclusive = exclusive;
            this.limited = limited;
            wasExclusive = exclusive;
            token = hold.token();
            hold.onLost(cause -> lossCallbackCount++);
        }

        Hold hold() {
            return hold;
        }

        private boolean isValid() {
            boolean valid = hold.isValid();
            assertThat(valid && seenInvalid).as("valid again after a loss").isFalse();
            seenInvalid = !valid;
            return valid;
        }

        void checkAgainst(LockInfo store) {
            if (isValid()) {
                assertThat(store.holders()).extracting(ClaimInfo::clientName).contains(clientName);
            }
        }

        void downgrade(Runnable unlockWrite) {
            exclusive = false;
            unlockWrite.run();
        }

        void release(Runnable release) {
            boolean valid = isValid();
            Throwable thrown = catchThrowable(release::run);
            releaseThrew = thrown != null;
            if (valid) {
                assertThat(thrown).as("from releasing a valid hold").isNull();
            } else {
                assertThat(thrown).isInstanceOf(LockLostException.class);
                assertThat(isLossAllowed.test(hold.name()) || limited)
                        .as("loss is allowed: %s", thrown)
                        .isTrue();
            }
            assertThat(hold.token()).isEqualTo(token);
        }
    }

    TrackedHold recordGrant(Hold hold, String clientName, LockMode mode, boolean limited) {
        TrackedHold tracked = new TrackedHold(hold, clientName, mode == LockMode.EXCLUSIVE, limited);
        if (tracked.isValid()) {
            trackedHolds.stream()
                    .filter(earlier -> earlier.hold.name().equals(hold.name()))
                    .forEach(earlier -> {
                        if ((tracked.exclusive || earlier.exclusive) && earlier.isValid()) {
                            throw new AssertionError(hold + " overlaps " + earlier.hold);
                        }
                        if ((tracked.exclusive || earlier.wasExclusive) && tracked.token <= earlier.token) {
                            throw new AssertionError(hold + " comes after " + earlier.hold);
                        }
                    });
        }
        trackedHolds.add(tracked);
        return tracked;
    }

    void checkClosed(String clientName) {
        assertThat(trackedHolds).noneMatch(tracked -> tracked.clientName.equals(clientName) && tracked.isValid());
    }

    void checkHolds() {
        assertThat(trackedHolds).hasSizeGreaterThan(30);
        trackedHolds.forEach(tracked -> assertThat(tracked.lossCallbackCount).isEqualTo(tracked.releaseThrew ? 1 : 0));
    }

    void checkEnd() {
        checkHolds();
        assertThat(endedEventCount).isEqualTo(acquiredEventCount).isGreaterThanOrEqualTo(trackedHolds.size());
    }

    @Override
    public void onAcquired(String name, LockMode mode, Duration waited) {
        acquiredEventCount++;
    }

    @Override
    public void onReleased(String name, LockMode mode, Duration held) {
        endedEventCount++;
    }

    @Override
    public void onLost(String name, LockMode mode, Duration held, LockLostException cause) {
        endedEventCount++;
    }
}
