package dev.holdfast.internal.lock;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockListener;
import dev.holdfast.LockMode;
import dev.holdfast.LockOptions;
import dev.holdfast.Locks;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;

/**
 * A program whose listener fills the heap before any thread has waited for a lock, so the client's error handling meets
 * classes that are not loaded yet. It exits with 1 unless the timer and the listener recover. It shares no code with {@link
 * FullHeapProgram}, which would load those classes.
 */
final class IdleFullHeapProgram implements LockListener {
    private static final int TIMEOUT_SECONDS = 60;

    private final CountDownLatch fillStart = new CountDownLatch(1);
    private final CountDownLatch laterEvent = new CountDownLatch(1);
    private volatile boolean isHeapFull;
    private volatile Object[] heapFiller;

    public static void main(String[] arguments) throws InterruptedException {
        IdleFullHeapProgram listener = new IdleFullHeapProgram();
        LockClient locks =
                Locks.connect("memory:heap?lease=2s", LockOptions.defaults().withListener(listener));
        CountDownLatch lost = new CountDownLatch(1);
        locks.lock("kept").acquire(Duration.ZERO).onLost(_ -> lost.countDown());
        locks.lock("fill").acquire(Duration.ZERO).close();
        // One renewal precedes the full heap.
        Thread.sleep(1200);
        listener.fillStart.countDown();
        while (!listener.isHeapFull) {
            Thread.sleep(100);
        }
        Thread.sleep(3000);
        listener.heapFiller = null;

        if (!lost.await(TIMEOUT_SECONDS, SECONDS)) {
            throw new IllegalStateException("A hold ended without onLost");
        }
        for (int second = 0; second < TIMEOUT_SECONDS; second++) {
            // A pending reset may fail an attempt.
            var _ = locks.lock("later").acquireAsync(Duration.ZERO).thenCompose(Hold::closeAsync);
            if (listener.laterEvent.await(1, SECONDS)) {
                return;
            }
        }
        throw new IllegalStateException("The listener gets no more events");
    }

    @Override
    public void onAcquired(String name, LockMode mode, Duration waited) {
        if (name.equals("later")) {
            laterEvent.countDown();
        } else if (name.equals("fill")) {
            try {
                fillStart.await();
            } catch (InterruptedException e) {
                return;
            }
            fillHeap();
            isHeapFull = true;
            // This throws, so the client handles an Error while the heap is full.
            heapFiller = new Object[] {heapFiller, new long[1000]};
        }
    }

    private void fillHeap() {
        for (int size = 1 << 16; size > 0; ) {
            try {
                Object[] chunk = new Object[size];
                chunk[0] = heapFiller;
                heapFiller = chunk;
            } catch (OutOfMemoryError e) {
                size /= 2;
            }
        }
    }
}
