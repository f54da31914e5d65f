package dev.holdfast.redis;

import static dev.holdfast.fixtures.Waits.waitUntil;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import dev.holdfast.fixtures.Waits;
import java.util.concurrent.CompletableFuture;
import java.util.zip.CRC32;

/** Lock operations and waits that the tests share. */
final class LockSteps {

    private LockSteps() {}

    static <T> T getResult(CompletableFuture<T> future) {
        return future.copy().orTimeout(Waits.TIMEOUT.toSeconds(), SECONDS).join();
    }

    static Hold acquire(LockClient locks, String name) {
        return getResult(locks.fairLock(name).acquireAsync(Waits.TIMEOUT));
    }

    /** Starts to wait for a busy lock, and returns when the store has the claim. */
    static CompletableFuture<Hold> enqueueWaiter(LockClient locks, String name) {
        int before = locks.admin().inspect(name).waiters().size();
        CompletableFuture<Hold> waiter = locks.fairLock(name).acquireAsync(Waits.TIMEOUT.multipliedBy(2));
        waitUntil(() -> locks.admin().inspect(name).waiters().size() > before);
        return waiter;
    }

    static CompletableFuture<LockLostException> observeLoss(Hold hold) {
        CompletableFuture<LockLostException> loss = new CompletableFuture<>();
        hold.onLost(loss::complete);
        return loss;
    }

    /** Computes a lock's key from the documented layout, independently of the code under test. */
    static String getLockKey(String namespace, String name) {
        CRC32 checksum = new CRC32();
        checksum.update(name.getBytes(UTF_8));
        return "holdfast:%s:{%d}:lock:%s".formatted(namespace, checksum.getValue() % 256, name);
    }
}
