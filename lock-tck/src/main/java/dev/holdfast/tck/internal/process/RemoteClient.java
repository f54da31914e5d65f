package dev.holdfast.tck.internal.process;

import dev.holdfast.spi.Mark;
import dev.holdfast.tck.internal.client.TestClient;
import dev.holdfast.tck.internal.process.CommandRunner.Command;
import dev.holdfast.tck.internal.support.Action;
import dev.holdfast.tck.internal.support.Expect;
import dev.holdfast.tck.internal.support.Stopwatch;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;

/** A proxy for a {@link CommandRunner}. It has one hold at a time, on {@link TestClient#NAME}. */
public final class RemoteClient {
    public static final int INCREMENT_COUNT = 8;

    private interface Transport {
        String send(Command command, String argument) throws Exception;
    }

    private interface ProcessFault {
        Stopwatch injectFault(Action lastStep) throws Exception;
    }

    private final Transport transport;
    private final ProcessFault fault;
    private final Action resumeAction;

    private RemoteClient(Transport transport, ProcessFault fault, Action resumeAction) {
        this.transport = transport;
        this.fault = fault;
        this.resumeAction = resumeAction;
    }

    public static RemoteClient connectInChild(SharedFault.Participant participant, String namespace, Duration lease)
            throws Exception {
        ChildJvm jvm = participant.jvm();
        jvm.send(namespace, ChildMain.CONNECT, lease.toString());
        return new RemoteClient(
                (command, argument) -> jvm.send(namespace, command.name(), argument),
                participant::injectFault,
                jvm::resume);
    }

    public static RemoteClient simulateInProcess(TestClient client) {
        ProcessFault failAllCalls = lastStep -> {
            lastStep.run();
            client.failCalls();
            return Stopwatch.start();
        };
        return new RemoteClient(new CommandRunner(client)::execute, failAllCalls, client::heal);
    }

    /** Takes the lock, and returns its token. */
    public long acquire() throws Exception {
        return Long.parseLong(transport.send(Command.ACQUIRE, ""));
    }

    public void acquireShared() throws Exception {
        transport.send(Command.ACQUIRE_SHARED, "");
    }

    public void acquireWithLimit(Duration limit) throws Exception {
        transport.send(Command.ACQUIRE_WITH_LIMIT, limit.toString());
    }

    /** Returns whether an attempt with no wait gets the lock, and releases it if so. */
    public boolean tryAcquireAndRelease() throws Exception {
        return sendForBoolean(Command.TRY_ACQUIRE_AND_RELEASE);
    }

    public void enqueueWaiter() throws Exception {
        Expect.that(sendForBoolean(Command.ENQUEUE_WAITER), "The other process was not queued behind the holder");
    }

    public boolean isValid() throws Exception {
        return sendForBoolean(Command.IS_VALID);
    }

    /** Releases the hold, and returns false if it had been lost. */
    public boolean release() throws Exception {
        return sendForBoolean(Command.RELEASE);
    }

    /** Runs {@link CommandRunner#incrementCounter}, {@link #INCREMENT_COUNT} times. */
    public void incrementCounter(Path file) throws Exception {
        transport.send(Command.INCREMENT_COUNTER, file.toString());
    }

    /** Returns the age of the lock's first holder, as this client's {@code inspect} shows it. */
    public Duration getHolderAge() throws Exception {
        return Duration.parse(transport.send(Command.GET_HOLDER_AGE, ""));
    }

    public long getWallClockMillis() throws Exception {
        return Long.parseLong(transport.send(Command.GET_WALL_CLOCK, ""));
    }

    /** Tries to start a slot of the job. The run is then this client's hold. */
    public boolean tryStart(Instant slot) throws Exception {
        return Boolean.parseBoolean(transport.send(Command.TRY_START, slot.toString()));
    }

    public boolean tryStartAfter(Duration gap) throws Exception {
        return Boolean.parseBoolean(transport.send(Command.TRY_START_AFTER, gap.toString()));
    }

    /** Starts {@code runUntilDone} with work that blocks until the hold is lost, and returns the run's token. */
    public long runUntilLost(Instant slot) throws Exception {
        return Long.parseLong(transport.send(Command.RUN_UNTIL_LOST, slot.toString()));
    }

    /** Joins the election, and returns the term's token once elected. */
    public long becomeLeader() throws Exception {
        return Long.parseLong(transport.send(Command.BECOME_LEADER, ""));
    }

    public boolean tryAcquirePermit(int permits) throws Exception {
        return Boolean.parseBoolean(transport.send(Command.TRY_ACQUIRE_PERMIT, Integer.toString(permits)));
    }

    public Mark readMark(String key) throws Exception {
        return parseMark(transport.send(Command.READ_MARK, key));
    }

    /** Raises the mark {@link TestClient#NAME} to 1. */
    public Mark raiseMark(Duration keep) throws Exception {
        return parseMark(transport.send(Command.RAISE_MARK, keep.toString()));
    }

    private static Mark parseMark(String text) {
        String[] valueAndTime = text.split(" ", 2);
        return Mark.of(Long.parseLong(valueAndTime[0]), Instant.parse(valueAndTime[1]));
    }

    /** Kills or suspends the process, according to the check's stage, and returns the time of the fault. */
    public Stopwatch injectFault() throws Exception {
        return injectFaultAfter(() -> {});
    }

    /**
     * Like {@link #injectFault}, and runs {@code lastStep} immediately before the fault, after the other checks are
     * ready.
     */
    public Stopwatch injectFaultAfter(Action lastStep) throws Exception {
        return fault.injectFault(lastStep);
    }

    public void resumeProcess() throws Exception {
        resumeAction.run();
    }

    private boolean sendForBoolean(Command command) throws Exception {
        return Boolean.parseBoolean(transport.send(command, ""));
    }
}
