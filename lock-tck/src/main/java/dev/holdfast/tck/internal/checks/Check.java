package dev.holdfast.tck.internal.checks;

import dev.holdfast.tck.internal.fault.FaultSite;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Marks a static method that takes a {@link CheckScope} and checks one clause of a rule. */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface Check {
    /** The rule's number in {@code docs/contract.md}. */
    String rule();

    /** The behavior that the check asserts. It is part of the JUnit test's name. */
    String description();

    /** The most likely defect of a store that fails the check. */
    String cause() default
            "The engine satisfies this clause if claim, renew and release return correct results. Fix other failures first.";

    CheckStage stage() default CheckStage.FAST;

    /** Runs the check once for each {@link FaultSite}, which applies to {@link CheckScope#newFaultyClient}. */
    boolean atBothSites() default false;
}
