package dev.holdfast.internal.lock;

/**
 * How long an attempt may take, and what it must report if the lock stays busy.
 *
 * @param graceNanos the time after the wait in which to tell busy from unavailable: the store timeout, or what a group has left of it
 * @param includeHolderInfo whether to inspect a busy lock, so that the exception can name its holders
 */
record WaitPolicy(long waitNanos, long graceNanos, boolean includeHolderInfo) {}
