/** Binding of holds to JDBC and JPA transactions, and the fence. */
@NullMarked
package dev.holdfast.spring.internal.transaction;

import org.jspecify.annotations.NullMarked;
