/**
 * Migration between stores while clients run: a dual-write store for {@code move:} URLs, a token offset for {@code
 * shift:} URLs, and the planner that computes the offset. {@code docs/migrating.md} gives the procedure.
 */
@NullMarked
package dev.holdfast.internal.migration;

import org.jspecify.annotations.NullMarked;
