package dev.holdfast.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.Locks;
import dev.holdfast.spi.ForwardingHold;
import dev.holdfast.spring.internal.hold.RefCountedHold;
import dev.holdfast.spring.internal.hold.ThreadHoldRegistry;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class RefCountedHoldTest {
    private static final Duration TIMEOUT = Duration.ofSeconds(30);

    @AutoClose
    private final LockClient locks = Locks.connect("memory:ref-counted");

    private RefCountedHold refCounted;

    @Test
    void concurrentReleasesReportNoLoss() throws Exception {
        Thread otherOwner = new Thread(() -> refCounted.release());
        Hold hold = new ForwardingHold(locks.lock("a").acquire(TIMEOUT)) {
            @Override
            public void ensureValid() {
                otherOwner.start();
                while (otherOwner.isAlive() && otherOwner.getState() != Thread.State.BLOCKED) {
                    Thread.onSpinWait();
                }
                super.ensureValid();
            }
        };
        refCounted = new RefCountedHold(hold, false, _ -> {});
        assertThat(refCounted.tryRetain()).isTrue();

        refCounted.release();

        assertThat(refCounted.whenClosed()).succeedsWithin(TIMEOUT);
    }

    @Test
    void reentryUsesRequestedName() throws Exception {
        ThreadHoldRegistry registry = new ThreadHoldRegistry();
        RefCountedHold outer = registry.add("a", locks.lock("tenant:a").acquire(TIMEOUT), false, false);

        assertThat(registry.tryReenter("a", false, false)).containsSame(outer);
    }
}
