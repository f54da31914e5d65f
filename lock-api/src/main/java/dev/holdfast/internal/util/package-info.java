/** Helpers and constants for every layer. They depend only on the JDK, so the API and the SPI may use them too. */
@NullMarked
package dev.holdfast.internal.util;

import org.jspecify.annotations.NullMarked;
