package dev.holdfast.internal.util;

/** The bit layout of a hold's fencing token. */
public final class Tokens {
    /** A hold's token is the store's token shifted left by this many bits, plus the number of local hand-offs. */
    public static final int PASS_BITS = 8;

    /** Every store's token is below this, so that a hold's is positive. */
    public static final long LIMIT = 1L << (Long.SIZE - 1 - PASS_BITS);

    private Tokens() {}
}
