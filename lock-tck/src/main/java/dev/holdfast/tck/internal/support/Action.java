package dev.holdfast.tck.internal.support;

/** A step of a check. */
@FunctionalInterface
public interface Action {
    void run() throws Exception;
}
