package dev.holdfast.tck.internal.process;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockLostException;
import dev.holdfast.spi.Mark;
import dev.holdfast.tck.internal.client.TestClient;
import dev.holdfast.tck.internal.support.Expect;
import dev.holdfast.tck.internal.support.Holds;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Executes the commands of a {@link RemoteClient}, in a child JVM or, for a process-local store, in this one. */
public final class CommandRunner {
    static final Duration TIMEOUT = Duration.ofMinutes(1);

    enum Command {
        ACQUIRE,
        ACQUIRE_SHARED,
        ACQUIRE_WITH_LIMIT,
        TRY_ACQUIRE_AND_RELEASE,
        ENQUEUE_WAITER,
        IS_VALID,
        RELEASE,
        INCREMENT_COUNTER,
        GET_HOLDER_AGE,
        GET_WALL_CLOCK,
        TRY_START,
        TRY_START_AFTER,
        RUN_UNTIL_LOST,
        BECOME_LEADER,
        TRY_ACQUIRE_PERMIT,
        READ_MARK,
        RAISE_MARK
    }

    private final TestClient client;
    private volatile @Nullable Hold hold;

    CommandRunner(TestClient client) {
        this.client = client;
    }

    /** Increments the number in {@code file} non-atomically, so that only {@code lock} prevents a lost update. */
    public static int incrementCounter(DistributedLock lock, Path file, int incrementCount)
            throws IOException, InterruptedException {
        for (int i = 0; i < incrementCount; i++) {
            try (Hold _ = lock.acquire(TIMEOUT)) {
                int value = Integer.parseInt("0" + Files.readString(file));
                Thread.sleep(10);
                Files.writeString(file, Integer.toString(value + 1));
            }
        }
        return incrementCount;
    }

    String execute(Command command, String argument) throws Exception {
        return String.valueOf(
                switch (command) {
                    case ACQUIRE -> acquire(client.plainLock());
                    case ACQUIRE_SHARED -> acquire(client.readLock());
                    case ACQUIRE_WITH_LIMIT -> acquire(client.plainLock().holdAtMost(Duration.parse(argument)));
                    case TRY_ACQUIRE_AND_RELEASE -> tryAcquireAndRelease();
                    case ENQUEUE_WAITER -> enqueueWaiter();
                    case IS_VALID -> Objects.requireNonNull(hold).isValid();
                    case RELEASE -> release();
                    case INCREMENT_COUNTER ->
                        incrementCounter(client.plainLock(), Path.of(argument), RemoteClient.INCREMENT_COUNT);
                    case GET_HOLDER_AGE -> client.inspect().holders().getFirst().age();
                    case GET_WALL_CLOCK -> System.currentTimeMillis();
                    case TRY_START -> retainHold(client.job().tryStart(Instant.parse(argument)));
                    case TRY_START_AFTER -> retainHold(client.job().tryStartAfter(Duration.parse(argument)));
                    case RUN_UNTIL_LOST -> runUntilLost(Instant.parse(argument));
                    case BECOME_LEADER -> becomeLeader();
                    case TRY_ACQUIRE_PERMIT ->
                        retainHold(client.semaphore(Integer.parseInt(argument)).tryAcquire());
                    case READ_MARK -> formatMark(client.marks().read(argument));
                    case RAISE_MARK -> formatMark(client.marks().raise(TestClient.NAME, 1, Duration.parse(argument)));
                });
    }

    private long acquire(DistributedLock lock) throws InterruptedException {
        Hold acquired = lock.acquire(TIMEOUT);
        hold = acquired;
        return acquired.token();
    }

    private boolean retainHold(Optional<Hold> granted) {
        granted.ifPresent(acquired -> hold = acquired);
        return granted.isPresent();
    }

    /** Returns the run's token once its work has begun. */
    private long runUntilLost(Instant slot) throws Exception {
        CompletableFuture<Long> token = new CompletableFuture<>();
        Thread.ofPlatform().daemon().start(() -> {
            try {
                client.job().runUntilDone(slot, TIMEOUT, run -> {
                    CompletableFuture<LockLostException> lost = new CompletableFuture<>();
                    run.onLost(lost::complete);
                    token.complete(run.token());
                    throw lost.join();
                });
                token.completeExceptionally(new AssertionError("The slot's work was not begun"));
            } catch (InterruptedException | RuntimeException e) {
                token.completeExceptionally(e);
            }
        });

        return token.get();
    }

    private long becomeLeader() throws Exception {
        CompletableFuture<Long> token = new CompletableFuture<>();
        client.locks().elect(TestClient.NAME, term -> token.complete(term.token()));
        return token.get();
    }

    private static String formatMark(Mark mark) {
        return mark.value() + " " + mark.storeTime();
    }

    private boolean tryAcquireAndRelease() {
        Optional<Hold> acquired = client.plainLock().tryAcquire();
        acquired.ifPresent(Holds::closeIgnoringLoss);
        return acquired.isPresent();
    }

    private boolean enqueueWaiter() throws Exception {
        int queuedBefore = client.calls().queuedCount();
        CompletableFuture<Hold> attempt = client.fairLock().acquireAsync(Duration.ofHours(1));
        Expect.waitUntil(TIMEOUT, "Not queued", () -> client.calls().queuedCount() > queuedBefore || attempt.isDone());
        return !attempt.isDone();
    }

    private boolean release() {
        try {
            Objects.requireNonNull(hold).close();
            return true;
        } catch (LockLostException _) {
            return false;
        }
    }
}
