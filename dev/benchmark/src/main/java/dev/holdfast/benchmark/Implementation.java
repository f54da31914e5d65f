package dev.holdfast.benchmark;

import dev.holdfast.LockClient;
import dev.holdfast.Locks;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.locks.Lock;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One library with one kind of lock.
 *
 * @param baselines the names of the implementations to compare with; the ratio uses the fastest
 * @param workloadFilter selects the workloads that it runs
 */
record Implementation(
        String name,
        List<String> baselines,
        Predicate<Workload> workloadFilter,
        Function<InetSocketAddress, Client> connector) {

    private static final Duration ACQUIRE_TIMEOUT = Duration.ofMinutes(1);

    /**
     * One application's connection to the store. A library without a read-write lock uses its plain lock for all three.
     */
    record Client(
            Function<String, Mutex> plain,
            Function<String, Mutex> read,
            Function<String, Mutex> write,
            @Nullable Function<String, AsyncMutex> async,
            Action close) {

        Client(Function<String, Mutex> mutexFactory, Action close) {
            this(mutexFactory, mutexFactory, mutexFactory, null, close);
        }

        static Client of(LockClient locks) {
            return new Client(
                    name -> Mutex.of(locks.lock(name)),
                    name -> Mutex.of(locks.readWriteLock(name).readLock()),
                    name -> Mutex.of(locks.readWriteLock(name).writeLock()),
                    name -> () -> locks.lock(name).acquireAsync(ACQUIRE_TIMEOUT).thenApply(hold -> hold::closeAsync),
                    locks::close);
        }
    }

    /** A lock that is used by one thread. */
    record Mutex(Action lock, Action unlock) {
        static Mutex of(Lock lock) {
            return new Mutex(lock::lock, lock::unlock);
        }

        static Mutex of(Callable<AutoCloseable> acquire) {
            Deque<AutoCloseable> held = new ArrayDeque<>();
            return new Mutex(() -> held.push(acquire.call()), () -> held.pop().close());
        }
    }

    /** An asynchronous lock. The stage completes with the function that releases it. */
    interface AsyncMutex {
        CompletionStage<Supplier<CompletionStage<?>>> lock();
    }

    interface Action {
        void run() throws Exception;
    }

    Implementation(String name, Function<InetSocketAddress, Client> connector, String... baselines) {
        this(
                name,
                List.of(baselines),
                workload -> workload != Workload.ASYNC && workload != Workload.PERMITS && !workload.isHighConcurrency(),
                connector);
    }

    /** Returns an implementation whose {@code plain} mutex acquires a semaphore permit. */
    static Implementation forSemaphore(String name, Function<InetSocketAddress, Client> connector) {
        return new Implementation(name, List.of(), Workload.PERMITS::equals, connector);
    }

    static Implementation forHoldfastSemaphore(String name, Function<InetSocketAddress, String> url) {
        return forSemaphore(name, address -> {
            LockClient locks = Locks.connect(url.apply(address));
            return new Client(
                    semaphoreName -> Mutex.of(() -> locks.semaphore(semaphoreName, SemaphoreBenchmark.PERMIT_COUNT)
                            .acquire(ACQUIRE_TIMEOUT)),
                    locks::close);
        });
    }

    Implementation restrictTo(Predicate<Workload> workloads) {
        return new Implementation(name, baselines, workloadFilter.and(workloads), connector);
    }

    Implementation extendTo(Predicate<Workload> workloads) {
        return new Implementation(name, baselines, workloadFilter.or(workloads), connector);
    }

    /** Returns an identical copy, whose ratio to the original shows the measurement noise. */
    Implementation createControl() {
        return new Implementation(name + " (control)", List.of(name), workloadFilter, connector);
    }

    static String formatAddress(InetSocketAddress address) {
        return address.getHostString() + ":" + address.getPort();
    }
}
