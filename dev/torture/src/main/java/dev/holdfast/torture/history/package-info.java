/** The events that a run records, and their file format. */
@NullMarked
package dev.holdfast.torture.history;

import org.jspecify.annotations.NullMarked;
