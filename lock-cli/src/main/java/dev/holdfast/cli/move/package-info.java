/** {@code holdfast move plan}: prints the settings for a migration to another store. */
@NullMarked
package dev.holdfast.cli.move;

import org.jspecify.annotations.NullMarked;
