package dev.holdfast.internal.simulation;

import dev.holdfast.internal.concurrent.BlockingResult;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.StoreException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Optional;
import java.util.Set;

/**
 * In a simulation, does for a store that keeps no timeout what the engine does with real threads: it stops waiting at the
 * timeout, and the abandoned call goes on.
 */
record SimulatedTimeoutStore(LockStore store, Simulation simulation, long timeoutNanos) implements InvocationHandler {
    private static final Set<String> LOCAL_METHODS = Set.of("partition", "callsBeforeBatching", "marks", "close");

    private record CallResult(Object value, Throwable thrown) {}

    static LockStore wrap(LockStore store, Simulation simulation, long timeoutNanos) {
        return (LockStore) Proxy.newProxyInstance(
                LockStore.class.getClassLoader(),
                new Class<?>[] {LockStore.class},
                new SimulatedTimeoutStore(store, simulation, timeoutNanos));
    }

    @Override
    public Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
        if (method.getName().equals("keepsTimeout")) {
            return true;
        } else if (LOCAL_METHODS.contains(method.getName())) {
            return method.invoke(store, arguments);
        }
        BlockingResult<CallResult> pendingResult = new BlockingResult<>(simulation);
        simulation.spawnAfter(simulation.nextNanosUpTo(100 * Simulation.MICROSECOND), () -> {
            try {
                pendingResult.set(new CallResult(method.invoke(store, arguments), null));
            } catch (InvocationTargetException e) {
                if (!(e.getCause() instanceof StoreException)) {
                    throw e;
                }
                pendingResult.set(new CallResult(null, e.getCause()));
            }
        });
        CallResult result = Optional.ofNullable(pendingResult.awaitUntil(simulation.nanoTime() + timeoutNanos))
                .orElseThrow(() -> StoreException.transientFailure("Abandoned", null));
        if (result.thrown != null) {
            throw result.thrown;
        }
        return result.value;
    }
}
