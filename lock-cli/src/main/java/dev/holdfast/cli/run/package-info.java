/** {@code holdfast run}: runs a child process under a lock, a permit or a job. */
@NullMarked
package dev.holdfast.cli.run;

import org.jspecify.annotations.NullMarked;
