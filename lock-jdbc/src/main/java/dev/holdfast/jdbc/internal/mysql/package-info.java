/** What both locking variants and the fence share: connections, errors, server settings, schema, marks and clean-up. */
@NullMarked
package dev.holdfast.jdbc.internal.mysql;

import org.jspecify.annotations.NullMarked;
