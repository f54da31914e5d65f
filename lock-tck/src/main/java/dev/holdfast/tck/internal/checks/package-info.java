/** The {@code @Check} annotation, and the scope that owns the resources of one running check. */
@NullMarked
package dev.holdfast.tck.internal.checks;

import org.jspecify.annotations.NullMarked;
