/** Assertions, timing, tasks and log capture. Depends on no other package of the kit. */
@NullMarked
package dev.holdfast.tck.internal.support;

import org.jspecify.annotations.NullMarked;
