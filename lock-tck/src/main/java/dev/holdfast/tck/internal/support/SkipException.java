package dev.holdfast.tck.internal.support;

/** Skips a check whose fault the fixture cannot inject. It is not exported, so a backend's failure is never a skip. */
public final class SkipException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public SkipException(String reason) {
        super(reason, null, false, false);
    }

    public static SkipException forMissingHook(String hook) {
        return new SkipException("the fixture has no " + hook);
    }
}
