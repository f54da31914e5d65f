/** Creates a client from a URL or a factory: applies the URL options, selects the backend and starts the engine. */
@NullMarked
package dev.holdfast.internal.connect;

import org.jspecify.annotations.NullMarked;
