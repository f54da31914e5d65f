package dev.holdfast.tck.internal.process;

import dev.holdfast.tck.internal.support.Action;
import dev.holdfast.tck.internal.support.Fixture;
import dev.holdfast.tck.internal.support.Stopwatch;
import dev.holdfast.tck.internal.support.Task;
import dev.holdfast.tck.internal.support.Timing;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Phaser;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * A fault that all checks of a stage share because it is expensive: killing or suspending a child JVM, or restarting
 * the server.
 *
 * <p>The fault is injected once, after two barrier phases: every check has requested it or ended, and then every check
 * has run its last step. The child JVM starts on first use, and is killed when the last {@link Participant} closes.
 */
public final class SharedFault {
    public enum Kind {
        KILL_CHILD,
        KILL_SKEWED_CHILD,
        SUSPEND_SKEWED_CHILD,
        RESTART_SERVER
    }

    private final Phaser barrier;
    private final AtomicInteger openParticipants;
    private final FutureTask<ChildJvm> startChild;
    private final FutureTask<Stopwatch> injection;

    // Set once, by the check that starts it.
    private volatile @Nullable ChildJvm child;

    public SharedFault(Fixture fixture, Timing timing, Kind kind, int checkCount) {
        this.barrier = new Phaser(checkCount);
        this.openParticipants = new AtomicInteger(checkCount);
        this.startChild = new FutureTask<>(() -> {
            ChildJvm jvm = ChildJvm.start(
                    fixture, kind != Kind.KILL_CHILD, timing.defaultTimeout().multipliedBy(2));
            child = jvm;
            return jvm;
        });
        this.injection = new FutureTask<>(() -> {
            switch (kind) {
                case RESTART_SERVER -> fixture.restartKeepingData();
                case SUSPEND_SKEWED_CHILD -> runOnce(startChild).suspend();
                case KILL_CHILD, KILL_SKEWED_CHILD -> runOnce(startChild).kill();
            }
            return Stopwatch.start();
        });
    }

    public Participant newParticipant() {
        return new Participant();
    }

    private static <T> T runOnce(FutureTask<T> step) throws Exception {
        // Starting a JVM or restarting a server can block in native code, which would pin one of the few carriers.
        Thread.ofPlatform().daemon().name("tck-fault").start(step);
        try {
            return step.get();
        } catch (ExecutionException e) {
            throw Task.unwrapCause(e);
        }
    }

    /** One check's access to the fault. Closing it deregisters the check from the barrier. */
    public final class Participant implements AutoCloseable {
        private Participant() {}

        ChildJvm jvm() throws Exception {
            return runOnce(startChild);
        }

        public Stopwatch injectFault(Action lastStep) throws Exception {
            barrier.awaitAdvanceInterruptibly(barrier.arrive());
            lastStep.run();
            barrier.awaitAdvanceInterruptibly(barrier.arrive());
            return runOnce(injection);
        }

        @Override
        public void close() {
            barrier.arriveAndDeregister();
            if (openParticipants.decrementAndGet() == 0) {
                Optional.ofNullable(child).ifPresent(ChildJvm::kill);
            }
        }
    }
}
