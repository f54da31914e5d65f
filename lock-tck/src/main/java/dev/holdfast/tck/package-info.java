/**
 * The conformance kit. A backend's test extends {@link dev.holdfast.tck.LockContract} and supplies a {@link
 * dev.holdfast.tck.StoreFixture}, and the kit checks every rule of {@code docs/contract.md} against it.
 */
@NullMarked
package dev.holdfast.tck;

import org.jspecify.annotations.NullMarked;
