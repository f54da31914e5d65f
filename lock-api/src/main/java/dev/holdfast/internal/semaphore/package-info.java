/** Semaphores, as shared claims that are counted in the store. */
@NullMarked
package dev.holdfast.internal.semaphore;

import org.jspecify.annotations.NullMarked;
