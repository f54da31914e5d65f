/**
 * Locks on MySQL and MariaDB. A {@code jdbc:mysql:} URL needs nothing from this package. {@link
 * dev.holdfast.jdbc.JdbcLocks} is for an application that brings its own data source, and {@link
 * dev.holdfast.jdbc.JdbcFence} guards the application's tables with the tokens of any backend.
 */
@NullMarked
package dev.holdfast.jdbc;

import org.jspecify.annotations.NullMarked;
