package dev.holdfast.internal.lock;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.internal.client.DefaultLockClient;
import dev.holdfast.internal.concurrent.Scheduler;
import dev.holdfast.internal.concurrent.ThreadScheduler;
import dev.holdfast.internal.memory.MemoryServer;
import dev.holdfast.internal.memory.MemoryStore;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

/** A future completes even if one call to the scheduler pauses or throws. */
class SchedulerFaultTest {
    private static final Duration TIMEOUT = Duration.ofSeconds(30);
    private static final Duration STORE_TIMEOUT = Duration.ofSeconds(1);

    private final Scheduler scheduler = ThreadScheduler.start("fault");
    private final AtomicBoolean isArmed = new AtomicBoolean();

    @Test
    void closeAsyncCompletesIfItsThreadPausesPastTheStoreTimeout() throws Exception {
        Thread testThread = Thread.currentThread();
        try (LockClient client = openClient((method, _) -> {
            if (method.equals("scheduleAt") && Thread.currentThread().equals(testThread) && isArmed.getAndSet(false)) {
                return STORE_TIMEOUT.multipliedBy(2);
            }
            return Duration.ZERO;
        })) {
            Hold hold = client.lock("a").acquire(TIMEOUT);
            isArmed.set(true);

            assertThat(hold.closeAsync()).succeedsWithin(TIMEOUT);
            assertThat(isArmed).isFalse();
        }
    }

    @Test
    void permitAttemptFailsIfItsCompletionCannotBeSubmitted() {
        isArmed.set(true);
        try (LockClient client = openClient((method, arguments) -> {
            if (method.equals("execute")
                    && arguments[0] == Scheduler.ExecutorKind.COMPLETION
                    && isCalledFrom("countHolders")
                    && isArmed.getAndSet(false)) {
                throw new OutOfMemoryError("Simulated");
            }
            return Duration.ZERO;
        })) {
            assertThat(client.semaphore("a", 1).acquireAsync(TIMEOUT))
                    .failsWithin(TIMEOUT)
                    .withThrowableThat()
                    .withCauseInstanceOf(LockUnavailableException.class);
        }
    }

    private static boolean isCalledFrom(String method) {
        return StackWalker.getInstance()
                .walk(frames -> frames.anyMatch(frame -> frame.getMethodName().equals(method)));
    }

    private interface FaultInjector {
        /** Runs before a scheduler call. Returns how long the caller pauses after it. */
        Duration injectFault(String method, Object[] arguments);
    }

    private LockClient openClient(FaultInjector injector) {
        Scheduler faultyScheduler = (Scheduler) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {Scheduler.class}, (_, method, arguments) -> {
                    Duration pause = injector.injectFault(method.getName(), arguments);
                    try {
                        return method.invoke(scheduler, arguments);
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    } finally {
                        if (pause.isPositive()) {
                            Thread.sleep(pause);
                        }
                    }
                });
        return new DefaultLockClient(LockEngine.open(
                context -> new MemoryStore(new MemoryServer(System::nanoTime), context),
                LockOptions.defaults().withStoreTimeout(STORE_TIMEOUT),
                "fault",
                faultyScheduler));
    }
}
