package dev.holdfast.tck.internal.runner;

import dev.holdfast.tck.internal.checks.Check;
import dev.holdfast.tck.internal.checks.CheckScope;
import dev.holdfast.tck.internal.fault.FaultSite;
import dev.holdfast.tck.internal.support.Task;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;

/** A {@link Check} method together with the {@link FaultSite} that it runs with. */
record CheckCase(Method method, Check check, FaultSite site) {

    String rule() {
        return check.rule();
    }

    String title() {
        return check.description()
                + (!check.atBothSites() ? "" : site == FaultSite.TCP ? " (TCP fault)" : " (SPI fault)");
    }

    String name() {
        return rule() + " " + title();
    }

    void run(CheckScope scope) throws Exception {
        try {
            method.setAccessible(true);
            method.invoke(null, scope);
        } catch (InvocationTargetException e) {
            throw Task.unwrapCause(e);
        }
    }
}
