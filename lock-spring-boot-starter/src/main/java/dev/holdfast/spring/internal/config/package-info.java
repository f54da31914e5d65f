/** The bean definitions that connect the other packages. */
@NullMarked
package dev.holdfast.spring.internal.config;

import org.jspecify.annotations.NullMarked;
