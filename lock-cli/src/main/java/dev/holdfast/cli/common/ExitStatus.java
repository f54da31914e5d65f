package dev.holdfast.cli.common;

/** The statuses with which a command fails. Those from 64 to 78 follow {@code sysexits.h}. */
public final class ExitStatus {
    public static final int FAILURE = 1;
    public static final int USAGE = 64;
    public static final int UNAVAILABLE = 69;
    public static final int INTERNAL = 70;
    public static final int BUSY = 75;
    public static final int LOST = 79;
    public static final int CANNOT_RUN = 127;

    private ExitStatus() {}
}
