/** The holds of annotated methods: reference counts, re-entry, and the current thread's context. */
@NullMarked
package dev.holdfast.spring.internal.hold;

import org.jspecify.annotations.NullMarked;
