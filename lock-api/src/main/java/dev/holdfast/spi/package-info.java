/**
 * The interfaces that a backend implements, and helpers for backends and integrations. A {@link
 * dev.holdfast.spi.LockProvider} turns a URL into a {@link dev.holdfast.spi.LockStore}, which keeps a FIFO queue of
 * leased claims for each name. The engine implements waiting, reentrancy, renewal, loss detection and retries.
 */
@NullMarked
package dev.holdfast.spi;

import org.jspecify.annotations.NullMarked;
