package dev.holdfast.internal.util;

/** A store that is, or may wrap, the store of a {@code move:} or {@code shift:} URL. */
public interface MoveAware {

    boolean isMoving();
}
