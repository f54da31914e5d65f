/**
 * The benchmark. {@code LockBenchmark} runs {@code Round}s of each {@code Workload} for the {@code Implementation}s of
 * one {@code Backend}, and prints a {@code ResultTable}. {@code SemaphoreBenchmark} compares semaphores. {@code
 * ScaleBenchmark} and {@code ReentryBenchmark} measure Holdfast alone.
 */
@NullMarked
package dev.holdfast.benchmark;

import org.jspecify.annotations.NullMarked;
