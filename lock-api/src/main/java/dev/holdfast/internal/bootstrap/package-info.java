/** Implements the static entry points of the public API, which load it as a service. */
@NullMarked
package dev.holdfast.internal.bootstrap;

import org.jspecify.annotations.NullMarked;
