/** Micrometer meters, the health indicator and the Actuator endpoint. */
@NullMarked
package dev.holdfast.spring.internal.actuate;

import org.jspecify.annotations.NullMarked;
