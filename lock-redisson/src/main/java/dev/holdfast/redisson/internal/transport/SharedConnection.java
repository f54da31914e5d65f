package dev.holdfast.redisson.internal.transport;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.StoreContext;
import io.netty.handler.flush.FlushConsolidationHandler;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.redisson.client.RedisConnection;
import org.redisson.client.RedisTimeoutException;
import org.redisson.client.codec.ByteArrayCodec;
import org.redisson.client.protocol.CommandData;
import org.redisson.client.protocol.RedisCommand;
import org.redisson.client.protocol.RedisCommands;
import org.redisson.client.protocol.decoder.ObjectListReplayDecoder;

/**
 * One connection that Redisson opened, shared by all calls to its node.
 *
 * <p>It is never reconnected, because {@code WAIT} covers only writes on the same socket: {@link RedissonNode} opens
 * another. Commands are written in the order of submission, and none is written after its deadline.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Every outcome reaches the caller through its reply.
final class SharedConnection<C extends RedisConnection> {
    private static final int MAX_UNFLUSHED = 64;

    private final CompletableFuture<C> opened;
    private final Duration timeout;
    private final long createdNanos = System.nanoTime();
    private final Set<CompletableFuture<?>> pendingReplies = ConcurrentHashMap.newKeySet();

    /** Guarded by this object's monitor. */
    private CompletableFuture<C> lastStep;

    /** How long the server may be silent while a reply is pending, before the connection is unusable. */
    private volatile long silenceThresholdNanos;
    /** The time of the last reply, or of the first request after an idle period. */
    private volatile long lastActivityNanos;
    /** Null until {@link #retire}. */
    private volatile @Nullable Deadline drainDeadline;

    SharedConnection(CompletionStage<C> opening, StoreContext context) {
        timeout = context.timeout();
        long leaseNanos = NANOSECONDS.convert(context.lease());
        silenceThresholdNanos = Math.min(NANOSECONDS.convert(timeout), leaseNanos / 4);
        opened = opening.toCompletableFuture().thenApply(connection -> {
            // Short enough for the engine's second renewal to get a new connection, unless the network is slower.
            lastActivityNanos = System.nanoTime();
            silenceThresholdNanos = Math.max(
                    Math.min(NANOSECONDS.convert(timeout) / 4, leaseNanos / 10),
                    2 * (lastActivityNanos - createdNanos));
            connection.incUsage(); // Redisson's own pings would close a socket that is blocked in WAIT.
            connection.getChannel().closeFuture().addListener(closed -> onClosed(connection));
            // Lets concurrent commands share one system call.
            connection.getChannel().pipeline().addFirst(new FlushConsolidationHandler(MAX_UNFLUSHED, true));
            return connection;
        });
        lastStep = opened;
    }

    private void onClosed(C connection) {
        retire();
        connection.closeIdleAsync(); // Unlike closeAsync, this does not notify the ConnectionListener.
        // Redisson would let the pending replies time out.
        pendingReplies.forEach(reply -> reply.completeExceptionally(new IOException("The connection was closed")));
    }

    /** Tells whether new calls may use it. */
    boolean isUsable() {
        return drainDeadline == null && !opened.isCompletedExceptionally() && !isSilent();
    }

    boolean isSilent() {
        return !pendingReplies.isEmpty() && System.nanoTime() - lastActivityNanos > silenceThresholdNanos;
    }

    Duration getAge() {
        return Duration.ofNanos(System.nanoTime() - createdNanos);
    }

    /** Completes when {@link #getAge} reaches {@code age}. */
    CompletableFuture<?> whenAgeReached(Duration age) {
        long delayNanos = age.minus(getAge()).toNanos();
        if (delayNanos <= 0) {
            return CompletableFuture.completedFuture(this);
        }
        return opened.thenCompose(connection -> {
            CompletableFuture<Object> reached = new CompletableFuture<>();
            connection.getChannel().eventLoop().schedule(() -> reached.complete(this), delayNanos, NANOSECONDS);
            return reached;
        });
    }

    /** Sends a command, unless the deadline passes before the socket is ready for it. */
    CompletableFuture<Object> send(Deadline deadline, String command, Object... arguments) {
        return send(deadline, false, command, arguments);
    }

    /** With {@code asking}, sends {@code ASKING} first, so that a Cluster node serves a slot that it is importing. */
    CompletableFuture<Object> send(Deadline deadline, boolean asking, String command, Object[] arguments) {
        return enqueueRequest((connection, reply) -> {
            if (deadline.hasPassed()) {
                reply.completeExceptionally(
                        new RedisTimeoutException("The deadline passed before " + command + " was sent"));
                return;
            }
            if (asking) {
                write(connection, new CompletableFuture<>(), newCommand("ASKING"));
            }
            write(connection, reply, newCommand(command), arguments);
        });
    }

    /** Sends {@code PING}, so that {@link #isSilent} can detect a dead connection. It also works while subscribed. */
    CompletableFuture<Object> ping() {
        return enqueueRequest((connection, reply) -> write(connection, reply, RedisCommands.PING));
    }

    /** Uses the socket for commands whose replies go to a listener. */
    void withConnection(Consumer<C> commands) {
        runInOrder((connection, failure) -> {
            if (failure == null) {
                commands.accept(connection);
            }
        });
    }

    /** Runs {@code writer} on the connection's event loop, so that its commands are not interleaved with others. */
    @SuppressWarnings("CollectionUndefinedEquality") // A CompletableFuture equals only itself.
    private CompletableFuture<Object> enqueueRequest(BiConsumer<C, CompletableFuture<Object>> writer) {
        CompletableFuture<Object> reply = new CompletableFuture<>();
        if (pendingReplies.isEmpty()) {
            lastActivityNanos = System.nanoTime();
        }
        pendingReplies.add(reply);
        runInOrder((connection, failure) -> {
            if (failure != null) {
                reply.completeExceptionally(new RedissonErrors.NotConnectedException(failure));
                return;
            }
            try {
                connection.getChannel().eventLoop().execute(() -> writer.accept(connection, reply));
            } catch (RejectedExecutionException e) {
                reply.completeExceptionally(e);
            }
        });
        return reply.whenComplete((value, failure) -> {
            lastActivityNanos = System.nanoTime();
            pendingReplies.remove(reply);
        });
    }

    /** Chains the steps, because the dependents of a single future run in an unspecified order. */
    private synchronized void runInOrder(BiConsumer<C, @Nullable Throwable> step) {
        lastStep = lastStep.whenComplete(step);
    }

    private static <T> void write(
            RedisConnection connection, CompletableFuture<Object> reply, RedisCommand<T> command, Object... arguments) {
        connection
                .send(new CommandData<>(reply, ByteArrayCodec.INSTANCE, command, arguments))
                .addListener(written -> {
                    if (!written.isSuccess()) {
                        reply.completeExceptionally(written.cause());
                    }
                });
    }

    /** The decoder applies only to replies that are arrays. */
    private static RedisCommand<List<Object>> newCommand(String name) {
        return new RedisCommand<>(name, new ObjectListReplayDecoder<>());
    }

    /** Makes the connection unusable for new calls, and gives those in flight one store timeout to finish. */
    void retire() {
        if (drainDeadline == null) {
            drainDeadline = Deadline.in(timeout);
        }
    }

    /** Tells whether it is retired, and the calls that were in flight have finished or timed out. */
    boolean isDrained() {
        Deadline deadline = drainDeadline;
        return deadline != null && deadline.hasPassed();
    }

    void close() {
        retire();
        opened.thenAccept(RedisConnection::closeIdleAsync);
    }
}
