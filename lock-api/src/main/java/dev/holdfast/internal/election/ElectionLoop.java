package dev.holdfast.internal.election;

import dev.holdfast.Candidate;
import dev.holdfast.ClaimInfo;
import dev.holdfast.DistributedLock;
import dev.holdfast.Election;
import dev.holdfast.Hold;
import dev.holdfast.LockAdmin;
import dev.holdfast.LockLostException;
import dev.holdfast.internal.concurrent.CloseRegistry;
import dev.holdfast.internal.concurrent.Log;
import dev.holdfast.internal.lock.LockPrimitives;
import dev.holdfast.internal.util.Nanos;
import dev.holdfast.internal.util.Text;
import dev.holdfast.spi.Backoff;
import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.StoreException;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * One candidate's thread, which acquires the fair lock, waits for the end of the {@link Term}, releases the lock and starts
 * again. It runs none of the user's code, so it can release the lock even if a callback hangs (rule 13.2).
 */
public final class ElectionLoop implements Election {
    private static final Backoff BACKOFF = Backoff.between(Duration.ofSeconds(1), Duration.ofSeconds(30));

    private final LockPrimitives primitives;
    private final LockAdmin admin;
    private final CloseRegistry<ElectionLoop> registry;
    private final DistributedLock lock;
    private final Candidate candidate;
    private final Thread thread;
    private final CompletableFuture<Void> terminated = new CompletableFuture<>();

    // Written under this monitor, so that no term begins after stop().
    private volatile boolean isStopping;
    private volatile @Nullable Term lastTerm;

    private ElectionLoop(
            LockPrimitives primitives,
            LockAdmin admin,
            CloseRegistry<ElectionLoop> registry,
            String name,
            Candidate candidate) {
        this.primitives = primitives;
        this.admin = admin;
        this.registry = registry;
        this.candidate = Objects.requireNonNull(candidate, "candidate");
        lock = primitives.newExclusiveLock(name, true);
        thread = primitives.getScheduler().newThreadFactory("election").newThread(this::runLoop);
    }

    public static ElectionLoop start(
            LockPrimitives primitives,
            LockAdmin admin,
            CloseRegistry<ElectionLoop> registry,
            String name,
            Candidate candidate) {
        primitives.requireNotAdminOnly();
        ElectionLoop loop = new ElectionLoop(primitives, admin, registry, name, candidate);
        if (!registry.add(loop)) {
            throw new IllegalStateException(
                    "Election " + Text.quote(name) + " cannot be entered: its client is closed");
        }
        loop.thread.start();
        return loop;
    }

    private void runLoop() {
        int failureCount = 0;
        while (!isStopping) {
            try {
                if (failureCount > 0) {
                    Thread.sleep(BACKOFF.after(failureCount));
                }
                failureCount = runTerm(lock.acquire(Duration.ofNanos(Nanos.FOREVER))) ? 0 : failureCount + 1;
            } catch (InterruptedException _) {
                // Only stop() interrupts this thread, after it has set isStopping.
            } catch (Throwable e) {
                // A call that was never sent costs the server nothing, so the backoff after it does not grow.
                boolean isNotSent = e.getCause() instanceof StoreException failure && !failure.mayHaveTakenEffect();
                failureCount = isNotSent ? 1 : failureCount + 1;
                if (!isNotSent && !isStopping) {
                    Log.warnAsync(
                            primitives.getScheduler(),
                            "Election " + Text.quote(lock.name()) + " failed, and is retried after a backoff",
                            e);
                }
            }
        }
        registry.remove(this);
        terminated.complete(null);
    }

    /** Returns once the lock is released and the callbacks have returned. The result is false if {@code onElected} threw. */
    private boolean runTerm(Hold hold) throws InterruptedException, ExecutionException {
        Term term = null;
        try {
            term = new Term(hold, candidate, primitives.getScheduler());
            if (!beginUnlessStopping(term)) {
                return true;
            }
            term.awaitEnd(primitives.getLease());
        } finally {
            if (term != null) {
                term.end();
            }
            try {
                hold.close();
            } catch (LockLostException _) {
                // The engine has logged the loss, and the candidate has been deposed.
            }
        }
        return term.callbacksReturned.get();
    }

    private synchronized boolean beginUnlessStopping(Term term) {
        if (!isStopping) {
            // onElected may call term() or stepDown() at once.
            lastTerm = term;
            term.begin();
        }
        return !isStopping;
    }

    @Override
    public Optional<Hold> term() {
        return Optional.<Hold>ofNullable(lastTerm).filter(Hold::isValid);
    }

    @Override
    public Optional<ClaimInfo> leader() {
        return admin.inspect(lock.name()).holders().stream().findFirst();
    }

    @Override
    public void stepDown() {
        Optional.ofNullable(lastTerm).ifPresent(Term::end);
    }

    /** Ends the term and the loop, and waits for neither. It must run on a platform thread. */
    public void stop() {
        synchronized (this) {
            isStopping = true;
        }
        stepDown();
        thread.interrupt();
    }

    @Override
    public void close() {
        primitives.getScheduler().runOnPlatformThread(this::stop);
        Term term = lastTerm;
        if (term != null && term.isCallbackThread()) {
            // A callback would wait for itself.
            return;
        } else if (term != null) {
            Deadline.in(primitives.getLease()).await(term.callbacksReturned);
        }
        Deadline.in(Duration.ofNanos(2 * primitives.getStoreTimeoutNanos())).await(terminated);
    }

    @Override
    public String toString() {
        return "Election[" + Text.quote(lock.name()) + (term().isPresent() ? ", leading]" : "]");
    }
}
