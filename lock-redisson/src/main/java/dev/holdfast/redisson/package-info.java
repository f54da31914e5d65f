/** The backend for {@code redisson://} URLs, and for an application's own Redisson client. */
@NullMarked
package dev.holdfast.redisson;

import org.jspecify.annotations.NullMarked;
