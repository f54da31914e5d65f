/**
 * Opens a store from a URL or a data source. The subpackages {@code optimistic}, {@code pessimistic} and {@code fence}
 * depend only on {@code mysql}. All SQL is in the resources under {@code dev/holdfast/jdbc}.
 */
@NullMarked
package dev.holdfast.jdbc.internal;

import org.jspecify.annotations.NullMarked;
