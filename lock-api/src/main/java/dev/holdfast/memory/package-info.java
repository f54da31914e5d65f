/** Fault injection for unit tests that use a {@code memory:} store. */
@NullMarked
package dev.holdfast.memory;

import org.jspecify.annotations.NullMarked;
