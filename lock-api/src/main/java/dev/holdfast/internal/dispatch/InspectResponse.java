package dev.holdfast.internal.dispatch;

import dev.holdfast.LockInfo;
import dev.holdfast.spi.StoreException;
import org.jspecify.annotations.Nullable;

/** The result of inspecting a lock. Exactly one of {@code lock} and {@code failure} is set. */
public record InspectResponse(
        @Nullable LockInfo lock, @Nullable StoreException failure) {}
