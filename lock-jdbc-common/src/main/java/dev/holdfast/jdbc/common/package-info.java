/** The SQL store base, connection pooling with deadlines, SQL templates and the fence. Not for applications. */
@NullMarked
package dev.holdfast.jdbc.common;

import org.jspecify.annotations.NullMarked;
