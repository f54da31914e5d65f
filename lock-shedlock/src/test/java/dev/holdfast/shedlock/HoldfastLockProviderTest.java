package dev.holdfast.shedlock;

import static java.time.Duration.ZERO;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.LockClient;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.Locks;
import dev.holdfast.memory.MemoryFaults;
import java.time.Duration;
import java.time.Instant;
import java.util.UUID;
import net.javacrumbs.shedlock.core.LockConfiguration;
import net.javacrumbs.shedlock.core.LockProvider;
import net.javacrumbs.shedlock.core.SimpleLock;
import net.javacrumbs.shedlock.support.LockException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Behaviour that ShedLock's provider tests do not cover. */
class HoldfastLockProviderTest {
    private final LockClient locks = Locks.connect("memory:" + UUID.randomUUID() + "?store-timeout=500ms");
    private final LockProvider provider = new HoldfastLockProvider(locks);

    @AfterEach
    void close() {
        locks.close();
    }

    @Test
    void lockUsesPreviousHoldersLockAtLeastFor() {
        provider.lock(createConfiguration(ofMillis(20))).orElseThrow().unlock();

        await().until(() -> provider.lock(createConfiguration(ofHours(1))).isPresent());
    }

    @Test
    void lockAtLeastForAboveOneDayIsStoredAsJobGap() {
        provider.lock(createConfiguration(ofDays(6))).orElseThrow().unlock();

        assertThat(locks.job("task").tryStartAfter(ofDays(6))).isEmpty();
    }

    @Test
    void extendNeverShortensLockAtLeastFor() {
        SimpleLock lock = provider.lock(createConfiguration(ofHours(1))).orElseThrow();
        lock.extend(ofHours(1), ofMillis(1)).orElseThrow().unlock();

        assertThat(provider.lock(createConfiguration(ZERO))).isEmpty();
    }

    @Test
    void lockExcludesHoldfastLockWithSameName() {
        SimpleLock lock = provider.lock(createConfiguration(ZERO)).orElseThrow();
        assertThat(locks.lock("task").tryAcquire()).isEmpty();

        lock.unlock();
        assertThat(locks.lock("task").tryAcquire()).isPresent();
        assertThat(provider.lock(createConfiguration(ZERO))).isEmpty();
    }

    @Test
    void afterLossUnlockDoesNotThrowAndExtendReturnsEmpty() {
        SimpleLock first = provider.lock(createConfiguration(ZERO)).orElseThrow();
        MemoryFaults.of(locks).lose("task");
        SimpleLock second = provider.lock(createConfiguration(ZERO)).orElseThrow();

        first.unlock();
        assertThat(provider.lock(createConfiguration(ZERO))).isEmpty();
        MemoryFaults.of(locks).lose("task");
        assertThat(second.extend(ofMinutes(1), ZERO)).isEmpty();
    }

    @Test
    void lockThrowsDuringOutage() {
        MemoryFaults.of(locks).startOutage();

        assertThatThrownBy(() -> provider.lock(createConfiguration(ZERO)))
                .isInstanceOf(LockException.class)
                .hasCauseInstanceOf(LockUnavailableException.class);
    }

    @Test
    void unlockReleasesBothLocksAfterFailedExtend() {
        try (LockClient oldClient = Locks.connect("memory:" + UUID.randomUUID())) {
            LockProvider compositeProvider =
                    new HoldfastLockProvider(locks).alongside(new HoldfastLockProvider(oldClient));
            SimpleLock lock = compositeProvider.lock(createConfiguration(ZERO)).orElseThrow();
            MemoryFaults.of(locks).startOutage();
            assertThatThrownBy(() -> lock.extend(ofHours(1), ofMinutes(1))).isInstanceOf(LockException.class);
            MemoryFaults.of(locks).endOutage();

            lock.unlock();
            assertThat(oldClient.admin().list("", 10)).isEmpty();
            await().until(() -> locks.admin().list("", 10).isEmpty());
        }
    }

    private static LockConfiguration createConfiguration(Duration lockAtLeastFor) {
        return new LockConfiguration(Instant.now(), "task", ofDays(7), lockAtLeastFor);
    }
}
