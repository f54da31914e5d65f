/** The servers of a set-up, each client's relays to them, and the injection of server faults. */
@NullMarked
package dev.holdfast.torture.deployment;

import org.jspecify.annotations.NullMarked;
