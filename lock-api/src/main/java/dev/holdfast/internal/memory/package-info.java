/** The {@code memory:} backend, whose locks exist only inside one JVM. */
@NullMarked
package dev.holdfast.internal.memory;

import org.jspecify.annotations.NullMarked;
