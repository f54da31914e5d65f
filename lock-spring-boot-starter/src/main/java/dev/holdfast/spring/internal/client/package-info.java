/** Creation of the {@link dev.holdfast.LockClient} bean from the {@code holdfast.*} properties. */
@NullMarked
package dev.holdfast.spring.internal.client;

import org.jspecify.annotations.NullMarked;
