/** Leader election, as a loop that acquires a fair lock. */
@NullMarked
package dev.holdfast.internal.election;

import org.jspecify.annotations.NullMarked;
