/** {@code holdfast demo}: four processes sell tickets from a shared file, without a lock and with one. */
@NullMarked
package dev.holdfast.cli.demo;

import org.jspecify.annotations.NullMarked;
