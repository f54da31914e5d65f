/** Delivery of events to the {@link dev.holdfast.LockListener} of a client. */
@NullMarked
package dev.holdfast.internal.event;

import org.jspecify.annotations.NullMarked;
