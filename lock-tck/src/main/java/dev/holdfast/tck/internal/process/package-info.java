/** Child JVMs that the kit kills, suspends, saturates or gives a skewed wall clock. */
@NullMarked
package dev.holdfast.tck.internal.process;

import org.jspecify.annotations.NullMarked;
