/** The {@code holdfast} command. Its flags, output and exit statuses are its interface; its classes are not. */
@NullMarked
package dev.holdfast.cli;

import org.jspecify.annotations.NullMarked;
