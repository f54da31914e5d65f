package dev.holdfast.internal.lock;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.DistributedLock;
import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import dev.holdfast.Locks;
import dev.holdfast.internal.simulation.SimulationTestBase;
import dev.holdfast.memory.MemoryFaults;
import org.junit.jupiter.api.Test;

/** Rule 6.5: what a thread may do after it has lost a lock. */
@SuppressWarnings("LockNotBeforeTry") // The order of locks and unlocks is what is being tested.
class AfterLossTest {

    private interface Scenario {
        void run(DistributedLock lock, Runnable causeLoss);
    }

    private static void runScenario(Scenario scenario) {
        SimulationTestBase.disableLogging();
        try (LockClient locks = Locks.connect("memory:after-loss")) {
            scenario.run(
                    locks.lock("a"),
                    () -> assertThat(MemoryFaults.of(locks).lose("a")).isTrue());
        }
    }

    @Test
    void lockAfterObservedLossStartsNewAttempt() {
        runScenario((lock, causeLoss) -> {
            lock.lock();
            long lostToken = lock.currentHold().token();
            causeLoss.run();
            assertThat(lock.isHeldByCurrentThread()).isFalse();
            lock.lock();
            assertThat(lock.holdCount()).isOne();
            assertThat(lock.currentHold().token()).isGreaterThan(lostToken);
            lock.unlock();
            assertThat(lock.holdCount()).isZero();
            lock.tryAcquire().orElseThrow().close();
        });
    }

    @Test
    void reentryThrowsUntilLossIsObservedAtEveryDepth() {
        runScenario((lock, causeLoss) -> {
            lock.lock();
            lock.lock();
            causeLoss.run();
            assertThat(lock.isHeldByCurrentThread()).isFalse();
            assertThatThrownBy(lock::lock).isInstanceOf(LockLostException.class);
            assertThat(lock.isHeldByCurrentThread()).isFalse();
            lock.lock();
            assertThat(lock.isHeldByCurrentThread()).isTrue();
            lock.unlock();
        });
    }

    @Test
    void unlockOfReplacedHoldReportsLoss() {
        runScenario((lock, causeLoss) -> {
            lock.lock();
            causeLoss.run();
            assertThatThrownBy(lock::lock).isInstanceOf(LockLostException.class);
            lock.lock();
            lock.unlock();
            assertThatThrownBy(lock::unlock).isInstanceOf(LockLostException.class);
            assertThatThrownBy(lock::unlock).isInstanceOf(IllegalMonitorStateException.class);
        });
    }
}
