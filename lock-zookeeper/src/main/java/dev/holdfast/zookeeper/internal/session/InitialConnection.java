package dev.holdfast.zookeeper.internal.session;

import dev.holdfast.spi.Deadline;
import dev.holdfast.spi.StoreContext;
import dev.holdfast.spi.StoreException;
import java.time.Duration;
import java.util.function.Consumer;

/** Runs a new store's first operation, and retries it while ZooKeeper's client tries its servers one by one. */
public final class InitialConnection {
    private static final Duration RETRY_DELAY = Duration.ofMillis(50);

    /** ZooKeeper's client counts its own class loading against an attempt's timeout, so one failure proves nothing. */
    private static final int MIN_ATTEMPTS_PER_SERVER = 3;

    private InitialConnection() {}

    /**
     * Runs {@code initializer} until it succeeds, fails permanently or exceeds {@code connect-timeout}. It throws
     * sooner if every server keeps failing, but not before the store timeout, because servers drop connections during
     * an election.
     */
    public static void initialize(
            SessionManager sessions, StoreContext context, Consumer<SessionOperation> initializer) {
        Deadline deadline = Deadline.in(context.connectTimeout());
        Deadline earliestFailure = context.deadline();
        int minAttempts =
                MIN_ATTEMPTS_PER_SERVER * sessions.getServerAddresses().size();
        for (int attempt = 1; ; attempt++) {
            try {
                initializer.accept(
                        new SessionOperation(sessions, context, deadline, "connect-timeout", context.connectTimeout()));
                return;
            } catch (StoreException e) {
                boolean unreachable = attempt >= minAttempts && earliestFailure.hasPassed();
                if (!e.isTransient() || unreachable || !deadline.pause(RETRY_DELAY)) {
                    throw e;
                }
            }
        }
    }
}
