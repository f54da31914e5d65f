/**
 * The torture run: client JVMs update fenced counters under locks while faults are injected, and a checker verifies the
 * recorded history. {@code Main} is the command line. Start at {@link dev.holdfast.torture.run.Run}, which drives a run,
 * and {@link dev.holdfast.torture.check.Checker}, which verifies it.
 */
@NullMarked
package dev.holdfast.torture;

import org.jspecify.annotations.NullMarked;
