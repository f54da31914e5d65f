/** The checks that {@code CoordinationContract} runs: sections 12 to 15 of the contract. */
@NullMarked
package dev.holdfast.tck.internal.checks.coordination;

import org.jspecify.annotations.NullMarked;
