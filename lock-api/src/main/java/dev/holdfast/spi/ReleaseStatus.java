package dev.holdfast.spi;

import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The result of {@link LockStore#releaseAll} for one claim. */
public final class ReleaseStatus {
    private static final ReleaseStatus RELEASED = new ReleaseStatus(false, null);
    private static final ReleaseStatus ABSENT = new ReleaseStatus(true, null);

    private final boolean absent;
    private final @Nullable StoreException failure;

    private ReleaseStatus(boolean absent, @Nullable StoreException failure) {
        this.absent = absent;
        this.failure = failure;
    }

    /** The claim is no longer in the store. The argument is what {@link LockStore#release} would have returned. */
    public static ReleaseStatus of(boolean found) {
        return found ? RELEASED : ABSENT;
    }

    /** This claim's release failed, as {@link LockStore#release} would have thrown. */
    public static ReleaseStatus failed(StoreException failure) {
        return new ReleaseStatus(false, Objects.requireNonNull(failure, "failure"));
    }

    /** Returns whether the claim was certainly not there. */
    public boolean wasAbsent() {
        return absent;
    }

    /** Returns the failure, if any. */
    public Optional<StoreException> failure() {
        return Optional.ofNullable(failure);
    }

    @Override
    public String toString() {
        return failure != null ? "failed: " + failure.getMessage() : absent ? "absent" : "released";
    }
}
