package dev.holdfast.internal.election;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.awaitility.Awaitility.await;

import dev.holdfast.Candidate;
import dev.holdfast.Election;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.Locks;
import dev.holdfast.memory.MemoryFaults;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The ways in which callbacks and closing can meet. The kit has the election's rules on real stores. */
@Timeout(60)
class ElectionTest {
    private final String url = "memory:" + UUID.randomUUID();
    /** Any wait for the store timeout or the lease would outlast the test. */
    private final LockClient locks = Locks.connect(url + "?store-timeout=1h&lease=1h");

    private final BlockingQueue<String> calls = new LinkedBlockingQueue<>();

    private final Candidate sleepingCandidate = new Candidate() {
        @Override
        public void onElected(Hold term) throws InterruptedException {
            calls.add("elected");
            Thread.sleep(Long.MAX_VALUE);
        }

        @Override
        public void onDeposed(Hold term) {
            calls.add("deposed, valid " + term.isValid() + ", interrupted " + Thread.interrupted());
        }
    };

    @AfterEach
    void close() {
        locks.close();
    }

    private String pollCallback() throws InterruptedException {
        return calls.poll(30, SECONDS);
    }

    @Test
    void clientCloseDeposesLeaderAndRejectsNewCandidates() throws InterruptedException {
        Election election = locks.elect("leader", sleepingCandidate);
        assertThat(pollCallback()).isEqualTo("elected");
        locks.close();

        assertThat(calls).containsExactly("deposed, valid false, interrupted false");
        election.close();
        assertThatIllegalStateException().isThrownBy(() -> locks.elect("leader", sleepingCandidate));
    }

    @Test
    void callbackMayCloseItsOwnElection() {
        CompletableFuture<Election> ownElection = new CompletableFuture<>();
        CompletableFuture<Boolean> validAfterClose = new CompletableFuture<>();
        ownElection.complete(locks.elect("leader", term -> {
            ownElection.get().close();
            validAfterClose.complete(term.isValid());
        }));

        assertThat(validAfterClose.join()).isFalse();
        ownElection.join().close();
        assertThat(ownElection.join().leader()).isEmpty();
    }

    @Test
    void onLostRunsForLossButNotForStepDown() throws InterruptedException {
        Election election = locks.elect("leader", sleepingCandidate);
        assertThat(pollCallback()).isEqualTo("elected");
        Hold steppedDown = election.term().orElseThrow();
        CompletableFuture<Exception> unexpectedLoss = new CompletableFuture<>();
        steppedDown.onLost(unexpectedLoss::complete);
        steppedDown.close();
        assertThat(pollCallback()).startsWith("deposed");
        assertThat(pollCallback()).isEqualTo("elected");

        Hold lost = election.term().orElseThrow();
        CompletableFuture<Exception> loss = new CompletableFuture<>();
        lost.onLost(loss::complete);
        MemoryFaults.of(locks).lose("leader");

        assertThat(loss.join()).hasMessageContaining("a test took it away");
        assertThat(lost.closeAsync()).isCompletedExceptionally();
        assertThat(pollCallback()).startsWith("deposed");
        assertThat(pollCallback()).isEqualTo("elected");
        assertThat(unexpectedLoss).isNotDone();
    }

    @Test
    void hangingCallbackReleasesLockAfterLeaseAndRejoinsOnReturn() throws InterruptedException {
        CompletableFuture<Void> unblocked = new CompletableFuture<>();
        try (LockClient shortLeaseClient =
                        Locks.connect(url, LockOptions.defaults().withLease(Duration.ofSeconds(1)));
                Election blockedElection = shortLeaseClient.elect("leader", term -> {
                    calls.add("stuck");
                    unblocked.join();
                })) {
            assertThat(pollCallback()).isEqualTo("stuck");
            locks.elect("leader", sleepingCandidate);
            blockedElection.stepDown();

            assertThat(pollCallback()).isEqualTo("elected");
            assertThat(locks.admin().inspect("leader").waiters()).isEmpty();
            unblocked.complete(null);
            await().until(() -> locks.admin().inspect("leader").waiters().size() == 1);
        }
    }
}
