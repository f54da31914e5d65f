/** Extraction and validation of the annotations, at startup. */
@NullMarked
package dev.holdfast.spring.internal.metadata;

import org.jspecify.annotations.NullMarked;
