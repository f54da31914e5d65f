/** {@code @RunOnce}: which slot the scheduler triggered, and whether this instance runs it. */
@NullMarked
package dev.holdfast.spring.internal.scheduling;

import org.jspecify.annotations.NullMarked;
