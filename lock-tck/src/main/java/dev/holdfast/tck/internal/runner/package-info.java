/** Selects and schedules the checks, and reports their results to JUnit and in Markdown. */
@NullMarked
package dev.holdfast.tck.internal.runner;

import org.jspecify.annotations.NullMarked;
