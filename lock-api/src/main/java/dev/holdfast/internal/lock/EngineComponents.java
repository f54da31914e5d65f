package dev.holdfast.internal.lock;

import dev.holdfast.internal.concurrent.Scheduler;
import dev.holdfast.internal.dispatch.StoreDispatcher;

/** The client-wide objects that a {@link LocalQueue} and its waiters, claims and holds use. */
record EngineComponents(
        Scheduler scheduler,
        StoreDispatcher dispatcher,
        LockEvents events,
        ClaimRegistry claims,
        HoldLeakDetector leakDetector) {}
