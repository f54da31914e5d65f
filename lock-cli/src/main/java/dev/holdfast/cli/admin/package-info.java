/** {@code holdfast list}, {@code inspect}, {@code release} and {@code check}. */
@NullMarked
package dev.holdfast.cli.admin;

import org.jspecify.annotations.NullMarked;
