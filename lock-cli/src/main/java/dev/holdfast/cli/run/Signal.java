package dev.holdfast.cli.run;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/** The signals that {@code holdfast run} passes on. The JVM keeps QUIT and USR2 for itself. */
enum Signal {
    HUP,
    INT,
    TERM,
    USR1;

    private static final int SIGNAL_EXIT_STATUS_BASE = 128;

    /**
     * Runs {@code action} on each delivery instead of shutting down the JVM. Uses reflection, because the only API is
     * in {@code jdk.unsupported}, and a direct reference causes a compiler warning that cannot be suppressed.
     */
    void installHandler(Runnable action) {
        try {
            Class<?> handlerType = Class.forName("sun.misc.SignalHandler");
            Object signal = toJdkSignal();
            MethodHandle run = MethodHandles.publicLookup()
                    .findVirtual(Runnable.class, "run", MethodType.methodType(void.class))
                    .bindTo(action);
            Object handler = MethodHandleProxies.asInterfaceInstance(
                    handlerType, MethodHandles.dropArguments(run, 0, signal.getClass()));
            signal.getClass()
                    .getMethod("handle", signal.getClass(), handlerType)
                    .invoke(null, signal, handler);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("This JVM cannot catch SIG" + this, e);
        }
    }

    /** Returns the status that a shell reports for a process that this signal ended. */
    int exitStatus() {
        try {
            Object signal = toJdkSignal();
            return SIGNAL_EXIT_STATUS_BASE
                    + (int) signal.getClass().getMethod("getNumber").invoke(signal);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("This JVM does not know SIG" + this, e);
        }
    }

    private Object toJdkSignal() throws ReflectiveOperationException {
        return Class.forName("sun.misc.Signal").getConstructor(String.class).newInstance(name());
    }
}
