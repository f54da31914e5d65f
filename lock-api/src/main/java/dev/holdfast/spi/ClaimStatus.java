package dev.holdfast.spi;

import dev.holdfast.internal.util.Tokens;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The result of a claim or a renewal.
 *
 * <p>A held or waiting status has a {@link #validFor()}: the store will not expire the claim within that time,
 * <em>counted from the start of the call</em>, and confirmed by a round trip during the call. It is usually the claim's
 * lease. Overstating it lets two clients hold the lock.
 */
public final class ClaimStatus {

    /** The state of the claim in the store. */
    public enum State {
        /** The claim holds the lock. */
        HELD,
        /** The claim is queued. */
        WAITING,
        /** The claim could neither hold nor wait, and was not added. */
        BUSY,
        /** The claim is not in the store. */
        GONE,
        /** The operation failed for this claim of a batch. */
        FAILED
    }

    private static final ClaimStatus BUSY = new ClaimStatus(State.BUSY, 0, Duration.ZERO, null, null);
    private static final ClaimStatus GONE = new ClaimStatus(State.GONE, 0, Duration.ZERO, null, null);

    private final State state;
    private final long token;
    private final Duration validFor;
    private final @Nullable Duration askAgainIn;
    private final @Nullable StoreException failure;

    private ClaimStatus(
            State state,
            long token,
            Duration validFor,
            @Nullable Duration askAgainIn,
            @Nullable StoreException failure) {
        this.state = state;
        this.token = token;
        this.validFor = validFor;
        this.askAgainIn = askAgainIn;
        this.failure = failure;
    }

    /**
     * The claim holds the lock.
     *
     * @param token positive, below 2<sup>55</sup>, and the same in every status of this claim
     */
    public static ClaimStatus held(long token, Duration validFor) {
        if (token <= 0 || token >= Tokens.LIMIT) {
            throw new IllegalArgumentException("A token must be positive and below 2^55, but is " + token);
        }
        return new ClaimStatus(State.HELD, token, requirePositive(validFor), null, null);
    }

    /** The claim is queued. The engine polls it within a second. */
    public static ClaimStatus waiting(Duration validFor) {
        return new ClaimStatus(State.WAITING, 0, requirePositive(validFor), null, null);
    }

    /**
     * The claim is queued, and the engine should poll it after {@code askAgainIn}: for example because the store cannot
     * push, or because the claim ahead is about to expire.
     */
    public static ClaimStatus waiting(Duration validFor, Duration askAgainIn) {
        return new ClaimStatus(State.WAITING, 0, requirePositive(validFor), Objects.requireNonNull(askAgainIn), null);
    }

    /** The claim could neither hold nor wait, and was not added. Only {@link LockStore#claim} returns this. */
    public static ClaimStatus busy() {
        return BUSY;
    }

    /** The claim has expired or was removed. */
    public static ClaimStatus gone() {
        return GONE;
    }

    /**
     * The call failed for this claim, though it may have succeeded for others in the batch, as when one shard is down.
     */
    public static ClaimStatus failed(StoreException failure) {
        return new ClaimStatus(State.FAILED, 0, Duration.ZERO, null, Objects.requireNonNull(failure));
    }

    private static Duration requirePositive(Duration validFor) {
        if (validFor.isNegative() || validFor.isZero()) {
            throw new IllegalArgumentException("validFor must be positive, but is " + validFor);
        }
        return validFor;
    }

    /** Returns the claim's state. */
    public State state() {
        return state;
    }

    /** Returns a held claim's token, or else zero. */
    public long token() {
        return token;
    }

    /** Returns how long a held or waiting claim is guaranteed not to expire, or else zero. */
    public Duration validFor() {
        return validFor;
    }

    /** Returns the poll delay for a waiting claim, if the store gave one. */
    public Optional<Duration> askAgainIn() {
        return Optional.ofNullable(askAgainIn);
    }

    /** Returns the failure if the state is {@link State#FAILED}. */
    public Optional<StoreException> failure() {
        return Optional.ofNullable(failure);
    }

    @Override
    public String toString() {
        return switch (state) {
            case HELD -> "HELD with token " + token + " for " + validFor;
            case WAITING -> "WAITING for " + validFor;
            case FAILED -> "FAILED with " + failure;
            case BUSY, GONE -> state.name();
        };
    }
}
