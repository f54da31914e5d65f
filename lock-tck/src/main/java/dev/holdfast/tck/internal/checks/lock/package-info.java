/** The checks that {@code LockContract} runs: sections 1 to 11 of the contract. */
@NullMarked
package dev.holdfast.tck.internal.checks.lock;

import org.jspecify.annotations.NullMarked;
