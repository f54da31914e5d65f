package dev.holdfast.redis.common;

import static dev.holdfast.redis.common.QueueProtocol.decodeText;

import dev.holdfast.redis.common.ScriptCall.AckPolicy;
import dev.holdfast.redis.common.Transport.Reply;
import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.Mark;
import dev.holdfast.spi.Marks;
import dev.holdfast.spi.StoreException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.function.Supplier;

/** Stores each mark at {@code <root>mark:<key>}. No brace follows the root, so a scan for locks skips it. */
final class RedisMarks implements Marks {
    private final Transport transport;
    private final Keyspace keyspace;
    private final String prefix;
    private final Supplier<Deadline> deadlineFactory;

    RedisMarks(Transport transport, Keyspace keyspace, String root, Supplier<Deadline> deadlineFactory) {
        this.transport = transport;
        this.keyspace = keyspace;
        this.deadlineFactory = deadlineFactory;
        prefix = root + "mark:";
    }

    @Override
    public Mark read(String key) {
        return QueueStore.callWithOneRetry(
                deadlineFactory.get(), deadline -> runScript(key, List.of(), AckPolicy.NEVER, deadline));
    }

    /** Never retried: a retry would return the first call's value, as if another client had written it. */
    @Override
    public Mark raise(String key, long value, Duration retention) {
        keyspace.requireKnownLayout();
        List<String> arguments = retention.compareTo(FOREVER) < 0
                ? List.of(Long.toString(value), Long.toString(retention.toMillis()))
                : List.of(Long.toString(value));
        return runScript(key, arguments, AckPolicy.ALWAYS, deadlineFactory.get());
    }

    private Mark runScript(String key, List<String> arguments, AckPolicy ackPolicy, Deadline deadline) {
        String redisKey = prefix + key;
        Reply reply = transport.run(
                new ScriptCall(Script.MARK, transport.getSlot(redisKey), List.of(redisKey), arguments, ackPolicy),
                deadline);
        StoreException replicationFailure = reply.replicationFailure();
        if (replicationFailure != null) {
            throw QueueStore.markInDoubt(replicationFailure);
        }
        List<?> fields = (List<?>) reply.value();
        Instant serverTime = Instant.EPOCH.plus(Long.parseLong(decodeText(fields.get(1))), ChronoUnit.MICROS);
        return Mark.of(Long.parseLong(decodeText(fields.get(0))), serverTime);
    }
}
