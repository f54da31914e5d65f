/** How the store is called: admission, batching, timeouts, and retries of failed releases. */
@NullMarked
package dev.holdfast.internal.dispatch;

import org.jspecify.annotations.NullMarked;
