/** What can be tested: the set-ups, their faults, the permitted effect of each fault, and the workload. */
@NullMarked
package dev.holdfast.torture.model;

import org.jspecify.annotations.NullMarked;
