/** Fault injection: a store decorator for faults at the SPI, and a TCP proxy for faults on the network. */
@NullMarked
package dev.holdfast.tck.internal.fault;

import org.jspecify.annotations.NullMarked;
