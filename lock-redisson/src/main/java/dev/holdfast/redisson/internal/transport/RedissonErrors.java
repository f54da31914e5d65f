package dev.holdfast.redisson.internal.transport;

import dev.holdfast.redis.common.ServerErrors;
import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.spi.StoreException;
import io.netty.channel.ConnectTimeoutException;
import java.net.ConnectException;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeoutException;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.net.ssl.SSLHandshakeException;
import org.redisson.client.RedisException;
import org.redisson.client.RedisTimeoutException;

/** Converts Redisson's failures to {@link StoreException}s that contain no command arguments. */
public final class RedissonErrors {
    /** Matches the channel, the command and the arguments, which Redisson appends to its messages. */
    private static final Pattern COMMAND_DETAIL = Pattern.compile(
            "(?s)[.,!]? (channel:|command:|Command:|Node source|Check |Try to|Increase |Can't write).*");

    private static final Pattern ERROR_REPLY = Pattern.compile("[A-Z]{3,}\\b");

    /** The failure of a command that was never written, because its connection did not open. */
    static final class NotConnectedException extends Exception {
        private static final long serialVersionUID = 1;

        NotConnectedException(Throwable cause) {
            super(null, cause, false, false);
        }
    }

    private RedissonErrors() {}

    /** Returns the result of {@code reply}. Throws a {@link StoreException} if it fails or {@code deadline} passes. */
    static <T> T getResultOrThrow(CompletableFuture<T> reply, Deadline deadline, String server, StoreContext context) {
        if (!deadline.await(reply)) {
            throw newTimeoutFailure(server, context);
        }
        try {
            return reply.join();
        } catch (CompletionException | CancellationException e) {
            throw toStoreException(e, server, context);
        }
    }

    /** Returns the result of {@code reply}, or empty if it fails or {@code deadline} passes. */
    static <T> Optional<T> tryGetResult(CompletableFuture<T> reply, Deadline deadline) {
        return deadline.await(reply) && !reply.isCompletedExceptionally()
                ? Optional.ofNullable(reply.join())
                : Optional.empty();
    }

    private static StoreException newTimeoutFailure(String server, StoreContext context) {
        return StoreException.transientFailure(
                server + " did not answer within " + context.timeout().toMillis() + " ms", null);
    }

    /** Omits {@code thrown} as the cause, because Redisson's exceptions quote commands, including {@code AUTH}. */
    public static StoreException toStoreException(Throwable thrown, String server, StoreContext context) {
        StoreException failure = classify(thrown, server, context);
        return failure.isTransient() && streamCauses(thrown).anyMatch(NotConnectedException.class::isInstance)
                ? StoreException.notSent(String.valueOf(failure.getMessage()), null)
                : failure;
    }

    /** Tells whether the server's host refused the connection, which a slow client cannot cause. */
    public static boolean isConnectionRefused(Throwable thrown) {
        return getRootCause(thrown) instanceof ConnectException cause && !(cause instanceof ConnectTimeoutException);
    }

    private static Stream<Throwable> streamCauses(Throwable thrown) {
        return Stream.iterate(thrown, Objects::nonNull, Throwable::getCause);
    }

    private static StoreException classify(Throwable thrown, String server, StoreContext context) {
        Throwable root = getRootCause(thrown);
        if (root instanceof StoreException known) {
            return known;
        }
        if (root instanceof RedisTimeoutException
                || root instanceof ConnectTimeoutException
                || root instanceof TimeoutException) {
            return newTimeoutFailure(server, context);
        }
        String reason = getSafeMessage(root);
        if (root instanceof RedisException && ERROR_REPLY.matcher(reason).lookingAt()) {
            return ServerErrors.classify(server, reason);
        }
        boolean permanent = streamCauses(thrown)
                .anyMatch(cause -> cause instanceof SSLHandshakeException
                        || cause instanceof IllegalArgumentException
                        || cause instanceof LinkageError);
        String message = server + " could not be used: " + reason;
        return permanent
                ? StoreException.permanentFailure(message, null)
                : StoreException.transientFailure(message, null);
    }

    /** Returns the first {@link StoreException} in the chain of causes, or else the deepest cause. */
    static Throwable getRootCause(Throwable thrown) {
        Throwable cause = thrown.getCause();
        return cause == null || thrown instanceof StoreException ? thrown : getRootCause(cause);
    }

    /** Returns the message of {@code failure} without the command, whose arguments are user data. */
    static String getSafeMessage(Throwable failure) {
        String message = Objects.requireNonNullElse(
                failure.getMessage(), failure.getClass().getSimpleName());
        return COMMAND_DETAIL.matcher(message).replaceFirst("");
    }
}
