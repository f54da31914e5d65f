package dev.holdfast.cli;

import static dev.holdfast.cli.CliProcess.WAIT_TIMEOUT;
import static dev.holdfast.cli.CliProcess.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.Locks;
import dev.holdfast.cli.common.StoreCommand;
import dev.holdfast.fixtures.RedisServer;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** How {@code holdfast run} treats its command, which is the same on every backend. */
class RunIT {
    private static final String IDLE_SCRIPT = "echo ready; for i in $(seq 3000); do sleep 0.1; done";

    private static RedisServer redis;
    private static LockClient application;

    @BeforeAll
    static void start() {
        redis = RedisServer.start();
        application = Locks.connect(redis.url(), LockOptions.defaults().withClientName("web-3\033[2J"));
    }

    @AfterAll
    static void stop() {
        try (RedisServer last = redis) {
            application.close();
        }
    }

    @Test
    void argumentsAndStreamsPassThroughUnchanged() throws Exception {
        List<String> arguments =
                List.of("$HOME", "${user.home}", "*", "", "a  b", "\"q\"", "--verbose", "--", "@pom.xml");
        String script = "read line; echo \"$line\" >&2; printf '%s\\n' \"$@\"";
        String[] args = Stream.concat(Stream.of("run", "--", "-x", "--", "sh", "-c", script, "sh"), arguments.stream())
                .toArray(String[]::new);
        try (CliProcess run = CliProcess.start("memory:", args)) {
            run.writeInput("typed\n");
            assertThat(run.awaitExit()).isEqualTo(new CliResult(0, String.join("\n", arguments) + "\n", "typed\n"));
        }
    }

    @Test
    void missingProgramExits127AndReleasesLock() throws Exception {
        assertThat(CliResult.runWithUrl(redis.url(), "run", "missing", "--", "./no such program")
                        .assertErrorLine(127))
                .contains("\"./no such program\"", "No such file");
        assertThat(application.admin().inspect("missing").holders()).isEmpty();
    }

    @Test
    @EnabledOnOs(value = OS.LINUX, disabledReason = "GNU env undoes a parent's ignoring of signals")
    void signalsAreForwardedAndLockIsHeldUntilExit() throws Exception {
        String script = "for s in HUP INT USR1; do trap \"echo got $s\" $s; done;"
                + " trap 'echo got TERM; read x; exit 3' TERM; " + IDLE_SCRIPT;
        try (CliProcess run =
                startWithDefaultSignals(CliProcess.buildCommand("run", "signals", "--", "sh", "-c", script))) {
            run.awaitOutput("ready");
            for (String signal : List.of("HUP", "INT", "USR1", "TERM")) {
                run.sendSignal(signal);
                run.awaitOutput("got " + signal);
            }
            assertThat(application.lock("signals").tryAcquire()).isEmpty();
            run.writeInput("\n");
            assertThat(run.awaitExit().status()).isEqualTo(3);
            assertThat(application.admin().inspect("signals").holders()).isEmpty();
        }
    }

    @Test
    void descendantsAreTerminatedWhenSignalKillsCommand() throws Exception {
        try (CliProcess run =
                CliProcess.start("memory:", "run", "a", "--", "sh", "-c", "sh -c 'echo ready; exec sleep 300'; true")) {
            run.awaitOutput("ready");
            List<ProcessHandle> processTree = run.handle().descendants().toList();
            run.sendSignal("TERM");
            assertThat(run.awaitExit().status()).isEqualTo(143);
            await().until(() -> processTree.stream().noneMatch(CliProcess::isRunning));
        }
    }

    @Test
    void unknownShortOptionExits64() throws Exception {
        assertThat(CliResult.runWithUrl("memory:", "run", "-v", "backup", "--", "true")
                        .assertErrorLine(64))
                .contains("-v");
        assertThat(CliResult.runWithUrl("memory:", "run", "backup", "dump", "-h", "db")
                        .assertErrorLine(64))
                .contains("-h");
    }

    @Test
    void signalCancelsWaitAndRemovesClaim() throws Exception {
        try (Hold held = application.lock("queue").acquire(WAIT_TIMEOUT);
                CliProcess run = CliProcess.start(redis.url(), "run", "queue", "--", "echo", "ran")) {
            await().until(() -> application.admin().inspect("queue").waiters().size() == 1);
            run.sendSignal("TERM");
            assertThat(run.awaitExit()).isEqualTo(new CliResult(143, "", ""));
            assertThat(application.admin().inspect("queue").waiters()).isEmpty();
        }
    }

    @Test
    void lockLossKillsDescendantThatIgnoresTerm() throws Exception {
        String script = "trap 'echo asked; exit' TERM; (trap '' TERM; echo ready; exec sleep 300) & wait";
        try (RedisServer own = RedisServer.start();
                CliProcess run = CliProcess.start(own.url() + "?lease=5s", "run", "cut", "--", "sh", "-c", script)) {
            run.awaitOutput("ready");
            List<ProcessHandle> processTree = run.handle().descendants().toList();
            own.kill();

            CliResult ended = run.awaitExit();
            assertThat(ended.assertErrorLine(79)).contains("\"cut\"", "stopped");
            assertThat(ended.out()).contains("asked");
            assertThat(processTree).hasSizeGreaterThan(1);
            await().until(() -> processTree.stream().noneMatch(CliProcess::isRunning));
        }
    }

    @Test
    void lossDetectedAtReleaseExits79() throws Exception {
        try (CliProcess run =
                CliProcess.start(redis.url() + "?lease=1h", "run", "late", "--", "sh", "-c", "echo ready; read x")) {
            run.awaitOutput("ready");
            application
                    .admin()
                    .forceRelease(
                            "late",
                            application.admin().inspect("late").holders().get(0).id());
            run.writeInput("\n");
            assertThat(run.awaitExit().assertErrorLine(79)).contains("\"late\"");
        }
    }

    @Test
    void commandIsTerminatedWhenHoldfastIsKilled() throws Exception {
        try (CliProcess run =
                CliProcess.start("memory:", "run", "a", "--", "sh", "-c", "trap 'echo up' USR1; " + IDLE_SCRIPT)) {
            run.awaitOutput("ready");
            // Shows that Holdfast is past starting the command.
            run.sendSignal("USR1");
            run.awaitOutput("up");
            List<ProcessHandle> children = run.handle().children().toList();
            run.handle().destroyForcibly();
            assertThat(children).isNotEmpty();
            await().until(() -> children.stream().noneMatch(CliProcess::isRunning));
        }
    }

    @Test
    @EnabledOnOs(value = OS.LINUX, disabledReason = "util-linux's script provides the terminal")
    void terminalShowsHolderAndDeliversCtrlCOnce() throws Exception {
        String script = "trap 'echo got INT' INT; trap 'exit 5' TERM; " + IDLE_SCRIPT;
        String line = CliProcess.buildCommand("run", "tty", "--", "sh", "-c", script).stream()
                .map(argument -> "'" + argument.replace("'", "'\\''") + "'")
                .collect(Collectors.joining(" ", "exec ", ""));
        Hold held = application.lock("tty").acquire(WAIT_TIMEOUT);
        try (CliProcess terminal = startWithDefaultSignals(List.of("script", "-qefc", line, "/dev/null"))) {
            terminal.awaitOutput("Waiting for lock \"tty\", held by web-3\\u001b[2J");
            held.close();
            terminal.awaitOutput("ready");
            terminal.writeInput("\003");
            terminal.awaitOutput("got INT");
            terminal.handle().children().forEach(ProcessHandle::destroy);

            CliResult ended = terminal.awaitExit();
            assertThat(ended.status()).isEqualTo(5);
            assertThat(ended.out()).containsOnlyOnce("got INT").containsOnlyOnce("Waiting");
        }
    }

    private static CliProcess startWithDefaultSignals(List<String> command) throws IOException {
        return new CliProcess(
                Map.of(StoreCommand.URL_VARIABLE, redis.url(), "SHELL", "/bin/sh"),
                Stream.concat(Stream.of("env", "--default-signal"), command.stream())
                        .toList());
    }
}
