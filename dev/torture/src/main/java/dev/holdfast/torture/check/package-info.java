/** Verifies a history and reports the result. It depends on the events alone, so it can check a recorded file. */
@NullMarked
package dev.holdfast.torture.check;

import org.jspecify.annotations.NullMarked;
