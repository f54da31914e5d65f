/** A reference store, and subclasses with one defect each that the kit must detect. */
@NullMarked
package dev.holdfast.tck.broken;

import org.jspecify.annotations.NullMarked;
