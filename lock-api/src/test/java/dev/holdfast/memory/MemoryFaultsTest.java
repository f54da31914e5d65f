package dev.holdfast.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.Locks;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class MemoryFaultsTest {
    private final LockClient locks = Locks.connect("memory:faults");
    private final LockClient otherClient = Locks.connect("memory:faults");
    private final MemoryFaults faults = MemoryFaults.of(locks);

    @AfterEach
    void close() {
        locks.close();
        otherClient.close();
    }

    @Test
    void loseInvalidatesHoldAndFreesLockBeforeReturning() {
        Hold hold = locks.lock("a").tryAcquire().orElseThrow();
        assertThat(MemoryFaults.of(otherClient).lose("a")).isFalse();
        assertThat(faults.lose("a")).isTrue();
        assertThat(hold.isValid()).isFalse();
        otherClient.lock("a").tryAcquire().orElseThrow().close();
        assertThatThrownBy(hold::close).isInstanceOf(LockLostException.class);
    }

    @Test
    void outageAffectsOneClientUntilEndOutage() {
        faults.startOutage();
        assertThatThrownBy(() -> locks.lock("a").tryAcquire()).isInstanceOf(LockUnavailableException.class);
        assertThatThrownBy(() -> locks.admin().check()).isInstanceOf(LockUnavailableException.class);
        otherClient.lock("a").tryAcquire().orElseThrow().close();
        faults.endOutage();
        locks.lock("a").tryAcquire().orElseThrow().close();
    }
}
