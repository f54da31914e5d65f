package dev.holdfast.benchmark;

import dev.holdfast.DistributedLock;
import dev.holdfast.LockClient;
import dev.holdfast.Locks;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.results.Result;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Measures a reentrant lock and unlock. That never calls the store, so the in-memory store is used. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 5, time = 1)
@Fork(1)
public class ReentryBenchmark {
    private final LockClient locks = Locks.connect("memory:");
    private final DistributedLock lock = locks.lock("stock");

    static void run() throws RunnerException {
        Result<?> result = new Runner(new OptionsBuilder()
                        .include(ReentryBenchmark.class.getName())
                        .verbosity(VerboseMode.SILENT)
                        .shouldFailOnError(true)
                        .build())
                .runSingle()
                .getPrimaryResult();
        System.out.printf(
                Locale.ROOT, "%nRe-entry: %.0f ± %.0f ns a pair%n", result.getScore(), result.getScoreError());
    }

    @Setup
    public void acquireOuterLock() {
        lock.lock();
    }

    @Benchmark
    public int reenter() {
        lock.lock();
        try {
            return 0;
        } finally {
            lock.unlock();
        }
    }

    @TearDown
    public void close() {
        lock.unlock();
        locks.close();
    }
}
