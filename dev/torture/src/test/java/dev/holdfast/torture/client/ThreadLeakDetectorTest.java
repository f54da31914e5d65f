package dev.holdfast.torture.client;

import static dev.holdfast.fixtures.Waits.waitUntil;
import static dev.holdfast.fixtures.Waits.waitUntilAsserted;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.torture.util.DaemonThreads;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.SocketTimeoutException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

@Isolated("The detector would report the threads of other tests")
class ThreadLeakDetectorTest {
    private final ThreadLeakDetector detector = new ThreadLeakDetector();
    private final CompletableFuture<Boolean> finished = new CompletableFuture<>();

    @AfterEach
    void endThreads() {
        finished.complete(true);
    }

    @Test
    void reportsVirtualThreadUntilItEnds() {
        Thread leaked = Thread.startVirtualThread(finished::join);
        waitUntil(() -> leaked.getState() == Thread.State.WAITING);

        assertThat(detector.findLeakedThreads()).containsExactly("#" + leaked.threadId() + " ");

        finished.complete(true);
        waitUntilAsserted(() -> assertThat(detector.findLeakedThreads()).isEmpty());
    }

    /** ZooKeeper's client names its threads after the thread that creates it. */
    @Test
    void reportsThreadNamedAfterHarnessThread() {
        Thread worker = DaemonThreads.start("worker", finished::join);
        Thread leaked =
                Thread.ofPlatform().name(worker.getName() + "-SendThread").start(finished::join);

        assertThat(detector.findLeakedThreads()).containsExactly("#" + leaked.threadId() + " " + leaked.getName());
    }

    @Test
    void ignoresJdkThreadsThatSupportVirtualThreads() throws Exception {
        FutureTask<Boolean> blockingCalls = new FutureTask<>(() -> {
            Thread.sleep(1);
            try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
                socket.setSoTimeout(10);
                socket.accept().close();
                return false;
            } catch (SocketTimeoutException _) {
                return true;
            }
        });
        Thread.startVirtualThread(blockingCalls).join();

        assertThat(blockingCalls.get()).isTrue();
        waitUntilAsserted(() -> assertThat(detector.findLeakedThreads()).isEmpty());
    }
}
