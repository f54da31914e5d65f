/**
 * Distributed locks. Start at {@link dev.holdfast.Locks}.
 *
 * <p>Rule numbers refer to the lock contract, {@code docs/contract.md}, which every backend keeps. Holdfast implements
 * the interfaces here, except {@link dev.holdfast.LockListener}, and all of them are safe to share between threads.
 */
@NullMarked
package dev.holdfast;

import org.jspecify.annotations.NullMarked;
