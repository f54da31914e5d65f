package dev.holdfast.spring.internal.actuate;

import dev.holdfast.LockListener;
import dev.holdfast.LockLostException;
import dev.holdfast.LockMode;
import dev.holdfast.spring.internal.metadata.LockedMethodRegistry;
import dev.holdfast.spring.internal.scheduling.JobInterceptor;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** Turns a client's events into meters. The tag is a template and never a lock's name, as names have no bound. */
final class LockMeters implements LockListener, JobInterceptor.SkipCounters {
    private static final String TAG = "template";
    private static final String NO_TEMPLATE = "none";

    private record Meters(
            Timer acquired, Timer busy, Timer unavailable, Timer holdTime, Counter timeouts, Counter losses) {}

    private final AtomicInteger holdCount = new AtomicInteger();
    private final Map<String, Meters> byTemplate = new ConcurrentHashMap<>();
    private final MeterRegistry registry;
    private final LockedMethodRegistry methods;

    LockMeters(MeterRegistry registry, LockedMethodRegistry methods) {
        this.registry = registry;
        this.methods = methods;
        byTemplate.put(NO_TEMPLATE, register(NO_TEMPLATE));
        Gauge.builder("holdfast.holds", holdCount::get)
                .description("Current holds of this client")
                .register(registry);
    }

    private Meters register(String template) {
        return new Meters(
                registerWaitTimer("acquired", template),
                registerWaitTimer("busy", template),
                registerWaitTimer("unavailable", template),
                Timer.builder("holdfast.hold")
                        .description("Time from a grant to its release or loss")
                        .tag(TAG, template)
                        .register(registry),
                Counter.builder("holdfast.timeouts")
                        .description("Attempts that timed out on a busy lock")
                        .tag(TAG, template)
                        .register(registry),
                Counter.builder("holdfast.losses")
                        .description("Holds that were lost")
                        .tag(TAG, template)
                        .register(registry));
    }

    private Timer registerWaitTimer(String outcome, String template) {
        return Timer.builder("holdfast.wait")
                .description("Time spent waiting for a lock")
                .tags("outcome", outcome, TAG, template)
                .register(registry);
    }

    private Meters getMeters(String name) {
        return byTemplate.computeIfAbsent(methods.findTemplate(name).orElse(NO_TEMPLATE), this::register);
    }

    /** The name of a job is bounded too: it is a constant in an annotation. */
    @Override
    public Runnable getSkipCounter(String job) {
        return Counter.builder("holdfast.skips")
                .description("Scheduled runs of a job that this instance left to others")
                .tag("job", job)
                .register(registry)::increment;
    }

    @Override
    public void onAcquired(String name, LockMode mode, Duration waited) {
        getMeters(name).acquired().record(waited);
        holdCount.incrementAndGet();
    }

    @Override
    public void onReleased(String name, LockMode mode, Duration held) {
        getMeters(name).holdTime().record(held);
        holdCount.decrementAndGet();
    }

    @Override
    public void onLost(String name, LockMode mode, Duration held, LockLostException cause) {
        getMeters(name).losses().increment();
        onReleased(name, mode, held);
    }

    @Override
    public void onBusy(String name, LockMode mode, Duration waited) {
        Meters meters = getMeters(name);
        meters.busy().record(waited);
        meters.timeouts().increment();
    }

    @Override
    public void onUnavailable(String name, LockMode mode, Duration waited) {
        getMeters(name).unavailable().record(waited);
    }
}
