/** The lock engine: waiters, claims, leases, holds and re-entry. */
@NullMarked
package dev.holdfast.internal.lock;

import org.jspecify.annotations.NullMarked;
