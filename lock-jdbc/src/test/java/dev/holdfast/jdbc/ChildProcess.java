package dev.holdfast.jdbc;

import static dev.holdfast.fixtures.TestOptions.LONG_TIMEOUTS;
import static dev.holdfast.jdbc.Sandbox.WAIT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import dev.holdfast.Locks;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Path;

/** Another process, which takes the lock "job" and then, when told to, writes behind the fence. */
final class ChildProcess implements AutoCloseable {
    private final Process process;
    private final BufferedReader replies;

    ChildProcess(String url) throws IOException {
        process = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+UseSerialGC",
                        "-cp",
                        System.getProperty("java.class.path"),
                        ChildProcess.class.getName(),
                        url)
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        replies = process.inputReader(UTF_8);
    }

    /** Ends with its parent, whose end closes the standard input. */
    public static void main(String[] arguments) throws Exception {
        try (HikariDataSource pool = new HikariDataSource();
                LockClient locks = Locks.connect(arguments[0], LONG_TIMEOUTS)) {
            pool.setJdbcUrl(arguments[0]);
            pool.setMaximumPoolSize(1);
            Hold hold = locks.lock("job").acquire(WAIT);
            System.out.println(hold.token());
            if (new BufferedReader(new InputStreamReader(System.in, UTF_8)).readLine() != null) {
                try {
                    JdbcFenceTest.write(pool, hold.token(), "the first holder");
                    System.out.println("written");
                } catch (LockLostException e) {
                    System.out.println(e.getMessage());
                }
            }
        }
    }

    long awaitToken() throws IOException {
        return Long.parseLong(replies.readLine());
    }

    String write() throws IOException {
        process.getOutputStream().write('\n');
        process.getOutputStream().flush();
        return replies.readLine();
    }

    void signal(String name) throws Exception {
        Process kill = new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid()).start();
        assertThat(kill.waitFor()).isZero();
    }

    void kill() {
        process.destroyForcibly().onExit().join();
    }

    @Override
    public void close() {
        kill();
    }
}
