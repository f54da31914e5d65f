/**
 * The code that runs in a client JVM. The lock workers also run on the jars of release 0.1.0, so they may use only that
 * release's API. Gson is their only other dependency.
 */
@NullMarked
package dev.holdfast.torture.client;

import org.jspecify.annotations.NullMarked;
