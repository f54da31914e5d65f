/** Jobs: a lock that excludes concurrent runs, and a mark that records the last start. */
@NullMarked
package dev.holdfast.internal.job;

import org.jspecify.annotations.NullMarked;
