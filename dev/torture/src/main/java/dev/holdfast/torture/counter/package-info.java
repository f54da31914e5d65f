/** The resource under test: one counter for each lock, protected by fencing tokens. */
@NullMarked
package dev.holdfast.torture.counter;

import org.jspecify.annotations.NullMarked;
