package dev.holdfast.tck.broken;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/** How the kit must reject a store. */
@Retention(RetentionPolicy.RUNTIME)
public @interface Breaks {
    String rule();

    /** The method of the check that must fail. */
    String check();

    /** A substring of the failure message, which shows that the check failed for the intended reason. */
    String observed();
}
