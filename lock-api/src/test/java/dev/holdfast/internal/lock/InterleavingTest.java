package dev.holdfast.internal.lock;

import static dev.holdfast.internal.lock.InterleavingScenario.Step.ACQUIRE;
import static dev.holdfast.internal.lock.InterleavingScenario.Step.ACQUIRE_ASYNC;
import static dev.holdfast.internal.lock.InterleavingScenario.Step.ACQUIRE_ASYNC_SHORT;
import static dev.holdfast.internal.lock.InterleavingScenario.Step.ACQUIRE_REMOTE;
import static dev.holdfast.internal.lock.InterleavingScenario.Step.CANCEL;
import static dev.holdfast.internal.lock.InterleavingScenario.Step.CLOSE_CLIENT;
import static dev.holdfast.internal.lock.InterleavingScenario.Step.EXPIRE;
import static dev.holdfast.internal.lock.InterleavingScenario.Step.INTERRUPT;
import static dev.holdfast.internal.lock.InterleavingScenario.Step.RELEASE;
import static dev.holdfast.internal.lock.InterleavingScenario.Step.TIME_OUT;
import static org.jetbrains.lincheck.datastructures.ManagedStrategyGuaranteeKt.forClasses;

import dev.holdfast.internal.lock.InterleavingScenario.Step;
import dev.holdfast.internal.simulation.Simulation;
import dev.holdfast.internal.simulation.SimulationTestBase;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import kotlin.jvm.functions.Function1;
import org.jetbrains.kotlinx.lincheck.Actor;
import org.jetbrains.kotlinx.lincheck.execution.ExecutionScenario;
import org.jetbrains.lincheck.datastructures.ModelCheckingOptions;
import org.jetbrains.lincheck.datastructures.verifier.EpsilonVerifier;
import org.junit.jupiter.api.Test;

/**
 * Lincheck switches threads at field accesses and monitors, where a {@link Simulation} never does. {@code
 * -Dholdfast.interleavings=N} tries more schedules for each race.
 */
class InterleavingTest {

    // Lincheck runs these as single steps, which saves much time. None calls back into the engine or takes a monitor.
    private static final String VALUES = "java.time.*|.*[.](Text|Durations|Lease|LockRequest|Claim|ClaimStatus)";
    private static final String COLLECTIONS = "java.util.(concurrent.)?(Array|Linked|Hash|ConcurrentHash).*";

    /** The steps that come first, and those of each thread. */
    private record Script(List<Step> before, List<List<Step>> threads) {}

    private static final List<Script> SCRIPTS = List.of(
            new Script(List.of(), List.of(List.of(RELEASE, ACQUIRE), List.of(ACQUIRE))),
            new Script(List.of(), List.of(List.of(RELEASE), List.of(ACQUIRE_REMOTE))),
            new Script(List.of(), List.of(List.of(ACQUIRE), List.of(INTERRUPT, RELEASE))),
            new Script(List.of(), List.of(List.of(ACQUIRE), List.of(RELEASE, INTERRUPT))),
            new Script(List.of(), List.of(List.of(ACQUIRE), List.of(CLOSE_CLIENT))),
            new Script(List.of(ACQUIRE_ASYNC_SHORT), List.of(List.of(RELEASE), List.of(CLOSE_CLIENT))),
            new Script(List.of(ACQUIRE_ASYNC_SHORT, ACQUIRE_ASYNC), List.of(List.of(RELEASE), List.of(TIME_OUT))),
            new Script(List.of(ACQUIRE_ASYNC_SHORT, ACQUIRE_ASYNC), List.of(List.of(RELEASE), List.of(CANCEL))),
            new Script(List.of(ACQUIRE_ASYNC), List.of(List.of(RELEASE), List.of(EXPIRE))));

    /** One test for all, because Lincheck instruments the classes again for each check. */
    @Test
    void invariantsHoldInSampledInterleavings() throws NoSuchMethodException {
        SimulationTestBase.disableLogging();
        ModelCheckingOptions options = new ModelCheckingOptions()
                .iterations(0)
                .invocationsPerIteration(Integer.getInteger("holdfast.interleavings", 60))
                .verifier(EpsilonVerifier.class)
                .minimizeFailedScenario(false)
                .addGuarantee(forClasses(newCachedMatcher(VALUES)).allMethods().ignore())
                .addGuarantee(forClasses(newCachedMatcher(COLLECTIONS))
                        .methods(newCachedMatcher("(?!forEach|compute).*"))
                        .ignore())
                // The first schedule includes the instrumenting, which a busy machine stretches past the default.
                .invocationTimeout$lincheck(Duration.ofMinutes(5).toMillis());
        Method runStep = InterleavingScenario.class.getMethod("runStep", String.class);
        Actor checkEnd = new Actor(InterleavingScenario.class.getMethod("checkEnd"), List.of());
        for (Script script : SCRIPTS) {
            List<List<Actor>> threads = script.threads().stream()
                    .map(steps -> toActors(runStep, steps))
                    .toList();
            options.addCustomScenario(
                    new ExecutionScenario(toActors(runStep, script.before()), threads, List.of(), checkEnd));
        }
        options.check(InterleavingScenario.class);
    }

    /** Lincheck asks at every call. */
    private static Function1<String, Boolean> newCachedMatcher(String regex) {
        Map<String, Boolean> resultsByName = new ConcurrentHashMap<>();
        return name -> resultsByName.computeIfAbsent(name, _ -> name.matches(regex));
    }

    private static List<Actor> toActors(Method runStep, List<Step> steps) {
        return steps.stream()
                .map(step -> new Actor(runStep, List.of(step.name())))
                .toList();
    }
}
