/** The driver: it launches the client JVMs, schedules and injects faults, and records the history. */
@NullMarked
package dev.holdfast.torture.run;

import org.jspecify.annotations.NullMarked;
