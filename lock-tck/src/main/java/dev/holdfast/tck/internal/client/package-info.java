/** A client of the backend under test, and recorders for its attempts and losses. */
@NullMarked
package dev.holdfast.tck.internal.client;

import org.jspecify.annotations.NullMarked;
