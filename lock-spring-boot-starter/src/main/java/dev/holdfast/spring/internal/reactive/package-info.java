/** Holds around methods that return a {@code Mono} or a {@code Flux}, or that suspend. */
@NullMarked
package dev.holdfast.spring.internal.reactive;

import org.jspecify.annotations.NullMarked;
