/** Elections at startup, and the order of shutdown. */
@NullMarked
package dev.holdfast.spring.internal.lifecycle;

import org.jspecify.annotations.NullMarked;
