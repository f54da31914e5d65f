/** Threads and uninterruptible waits, for the driver JVM and the client JVMs. */
@NullMarked
package dev.holdfast.torture.util;

import org.jspecify.annotations.NullMarked;
