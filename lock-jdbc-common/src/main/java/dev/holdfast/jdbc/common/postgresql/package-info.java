/** The PostgreSQL support that both fences share. It does not depend on the driver. Not for applications. */
@NullMarked
package dev.holdfast.jdbc.common.postgresql;

import org.jspecify.annotations.NullMarked;
