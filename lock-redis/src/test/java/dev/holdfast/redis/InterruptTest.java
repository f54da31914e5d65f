package dev.holdfast.redis;

import static dev.holdfast.fixtures.TestOptions.LONG_TIMEOUTS;
import static dev.holdfast.fixtures.Waits.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.LockClient;
import dev.holdfast.Locks;
import dev.holdfast.fixtures.Ports;
import dev.holdfast.fixtures.RedisServer;
import dev.holdfast.fixtures.Waits;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.args.ClientPauseMode;

/** Interrupting a virtual thread closes the socket that it is blocked on, so no store call may run on one. */
class InterruptTest {
    private static final int INTERRUPT_COUNT = 400;

    /** A pool opens one connection for each concurrent call, so runs differ by a few whatever the thread type. */
    private static final int CONCURRENCY_MARGIN = 8;

    @Test
    void interruptsOnVirtualThreadsOpenNoMoreConnectionsThanOnPlatformThreads() throws Exception {
        int onPlatformThreads = countConnectionsDuringInterrupts(Thread.ofPlatform());
        int onVirtualThreads = countConnectionsDuringInterrupts(Thread.ofVirtual());

        assertThat(onVirtualThreads).isLessThanOrEqualTo(onPlatformThreads + CONCURRENCY_MARGIN);
    }

    private static int countConnectionsDuringInterrupts(Thread.Builder threads) throws Exception {
        try (RedisServer server = RedisServer.start();
                Jedis admin = new Jedis(Ports.HOST, server.port());
                LogCapture log = new LogCapture(server.hostAndPort());
                LockClient locks = Locks.connect(server.url(), LONG_TIMEOUTS.withLease(Duration.ofHours(1)))) {
            Lock lock = locks.lock("a");
            int initialCount = countConnections(admin);
            for (int i = 0; i < INTERRUPT_COUNT / 2; i++) {
                Semaphore unlockPermit = new Semaphore(0);
                CompletableFuture<Boolean> locked = new CompletableFuture<>();
                FutureTask<Boolean> task = new FutureTask<>(() -> {
                    locked.complete(lock.tryLock() && Thread.interrupted());
                    unlockPermit.acquire();
                    lock.unlock();
                    return Thread.interrupted();
                });
                Thread thread = threads.unstarted(task);

                interruptDuringScript(admin, thread, thread::start);
                assertThat(LockSteps.getResult(locked))
                        .as("tryLock succeeded and kept the interrupt")
                        .isTrue();
                interruptDuringScript(admin, thread, unlockPermit::release);
                assertThat(task.get(Waits.TIMEOUT.toSeconds(), TimeUnit.SECONDS))
                        .as("unlock kept the interrupt")
                        .isTrue();
            }
            assertThat(log.getWarnings()).isEmpty();
            return countConnections(admin) - initialCount;
        }
    }

    /** Interrupts {@code thread} while the server blocks the script that {@code trigger} causes. */
    private static void interruptDuringScript(Jedis admin, Thread thread, Runnable trigger) {
        admin.clientPause(Waits.TIMEOUT.toMillis(), ClientPauseMode.WRITE);
        trigger.run();
        waitUntil(() -> !admin.info("clients").contains("blocked_clients:0"));
        thread.interrupt();
        admin.clientUnpause();
    }

    private static int countConnections(Jedis admin) {
        return Integer.parseInt(admin.info("stats").replaceFirst("(?s).*total_connections_received:(\\d+).*", "$1"));
    }
}
