/** The {@link dev.holdfast.LockClient} that users get, which combines the engine and the features built on it. */
@NullMarked
package dev.holdfast.internal.client;

import org.jspecify.annotations.NullMarked;
