package dev.holdfast.internal.lock;

import static dev.holdfast.internal.simulation.Simulation.MICROSECOND;
import static dev.holdfast.internal.simulation.Simulation.MILLISECOND;
import static dev.holdfast.internal.simulation.Simulation.SECOND;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.internal.simulation.Simulation;
import dev.holdfast.internal.simulation.SimulationTestBase;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

@SuppressWarnings("LockNotBeforeTry") // The order of locks and unlocks is what is being tested.
class HandOffTest extends SimulationTestBase {
    private final Client local = newClient("local");
    private final Client remote = newClient("remote");

    @Test
    void freeLockCostsTwoCallsAndReentryNone() {
        simulation.run(() -> {
            DistributedLock lock = local.locks().lock("a");
            lock.lock();
            local.locks().fairLock("a").lock();
            lock.unlock();
            lock.unlock();
            assertThat(local.network().calls).containsExactly("claim", "release");
            assertThat(local.engine().isEmpty()).isTrue();
        });
    }

    @Test
    void claimIsHandedOffAtMost64Times() {
        assertThat(countHoldsPerClaim(local.locks().lock("a"), 5 * MICROSECOND))
                .contains(65L)
                .allMatch(holdCount -> holdCount <= 65);
    }

    @Test
    void claimIsHandedOffForAtMost10Milliseconds() {
        assertThat(countHoldsPerClaim(local.locks().lock("a"), 3 * MILLISECOND)).containsOnly(4L);
    }

    @Test
    void fairAndLimitedClaimsAreNeverHandedOff() {
        assertThat(countHoldsPerClaim(local.locks().fairLock("a"), MICROSECOND)).containsOnly(1L);
        assertThat(countHoldsPerClaim(local.locks().lock("a").holdAtMost(LEASE), MICROSECOND))
                .containsOnly(1L);
    }

    private Collection<Long> countHoldsPerClaim(DistributedLock lock, long workNanos) {
        List<Long> tokens = new ArrayList<>();
        simulation.run(() -> Stream.generate(() -> simulation.spawn(() -> {
                    for (int i = 0; i < 100; i++) {
                        lock.lock();
                        tokens.add(lock.currentHold().token());
                        simulation.sleep(workNanos);
                        lock.unlock();
                    }
                }))
                .limit(4)
                .toList()
                .forEach(Simulation.Task::join));
        assertThat(tokens).hasSize(400).isSorted().doesNotHaveDuplicates();
        return tokens.stream()
                .collect(Collectors.groupingBy(token -> token >> 8, Collectors.counting()))
                .values();
    }

    @Test
    void bargingThreadStarvesNoLocalOrRemoteWaiter() {
        simulation.run(() -> {
            AtomicInteger grantCount = new AtomicInteger();
            DistributedLock lock = local.locks().lock("a");
            lock.lock();
            for (Client client : List.of(local, local, remote)) {
                simulation.spawn(() -> {
                    client.locks().lock("a").acquire(LEASE).close();
                    grantCount.incrementAndGet();
                });
            }
            int relockCount = 0;
            for (; grantCount.get() < 3; relockCount++) {
                simulation.sleep(10 * MICROSECOND);
                lock.unlock();
                lock.lock();
            }
            assertThat(relockCount).isLessThan(4 * 65);
        });
    }

    @Test
    void localWaitersShareOneClaimUntilTheLastLeaves() {
        simulation.run(() -> {
            remote.locks().lock("a").lock();
            CompletableFuture<Hold> first = local.locks().lock("a").acquireAsync(LEASE);
            CompletableFuture<Hold> second = local.locks().lock("a").acquireAsync(LEASE);
            simulation.sleep(MILLISECOND);
            first.cancel(false);
            simulation.sleep(MILLISECOND);
            assertThat(remote.network().directStore.inspect("a").waiters()).hasSize(1);
            second.cancel(false);
            simulation.sleep(MILLISECOND);
            assertThat(local.network().calls).containsExactly("claim", "release");
        });
    }

    @Test
    void downgradeQueuesLocalWaitersAheadOfNewReaders() {
        simulation.run(() -> {
            local.locks().lock("a").lock();
            CompletableFuture<Hold> writer = local.locks().lock("a").acquireAsync(LEASE);
            DistributedLock read = local.locks().readWriteLock("a").readLock();
            read.lock();
            local.locks().lock("a").unlock();
            simulation.sleep(MILLISECOND);
            assertThat(remote.locks().readWriteLock("a").readLock().tryLock()).isFalse();
            assertThat(writer).isNotDone();
            long token = read.currentHold().token();
            read.unlock();
            simulation.waitUntil(writer::isDone);
            assertThat(writer.join().token() >> 8).isGreaterThan(token >> 8);
        });
    }

    @Test
    void localWaiterSendsNewClaimAfterLossWithoutUnlock() {
        simulation.run(() -> {
            Hold hold = local.locks().lock("a").acquire(LEASE);
            CompletableFuture<Hold> next = local.locks().lock("a").acquireAsync(LEASE);
            remote.locks()
                    .admin()
                    .forceRelease(
                            "a",
                            remote.locks()
                                    .admin()
                                    .inspect("a")
                                    .holders()
                                    .getFirst()
                                    .id());
            simulation.sleep(2 * SECOND);
            assertThat(hold.isValid()).isFalse();
            assertThat(next.getNow(hold).token() >> 8).isGreaterThan(hold.token() >> 8);
        });
    }
}
