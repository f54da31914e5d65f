/** The clock, the timer and the threads of one client. */
@NullMarked
package dev.holdfast.internal.concurrent;

import org.jspecify.annotations.NullMarked;
