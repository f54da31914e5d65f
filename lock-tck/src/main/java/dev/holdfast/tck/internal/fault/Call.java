package dev.holdfast.tck.internal.fault;

/** The kinds of store call that a fault can target. */
public enum Call {
    CLAIM,
    CLAIM_ALL,
    RENEW,
    RELEASE,
    RELEASE_ALL,
    INSPECT,
    READ_MARK,
    RAISE_MARK,
    OTHER;

    /** A fault that targets a claim or a release also matches a batch of them. */
    boolean matches(Call call) {
        return call == this || (this == CLAIM && call == CLAIM_ALL) || (this == RELEASE && call == RELEASE_ALL);
    }
}
