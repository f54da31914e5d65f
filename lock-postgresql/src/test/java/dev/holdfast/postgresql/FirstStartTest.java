package dev.holdfast.postgresql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.Locks;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

@Tag("slow")
@Isolated("Ten JVMs that start together take every core")
class FirstStartTest {
    private static final int JVMS = 10;

    @AutoClose
    private final Sandbox sandbox = new Sandbox();

    @Test
    void concurrentJvmsCreateSchemaAndOneAcquiresLock() throws Exception {
        List<Process> nodes = new ArrayList<>();
        for (int i = 0; i < JVMS; i++) {
            Process node = startNode();
            sandbox.own(() -> node.destroyForcibly().waitFor());
            nodes.add(node);
        }
        assertThat(nextLines(nodes)).containsOnly("ready");
        assertThat(sandbox.count("pg_namespace WHERE nspname = 'holdfast'")).isZero();

        for (Process node : nodes) {
            node.getOutputStream().write('\n');
            node.getOutputStream().flush();
        }

        assertThat(nextLines(nodes)).containsOnly("held", "busy").containsOnlyOnce("held");
    }

    private Process startNode() throws IOException {
        return new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+UseSerialGC",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Node.class.getName(),
                        sandbox.url())
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
    }

    private static List<String> nextLines(List<Process> nodes) throws IOException {
        List<String> lines = new ArrayList<>();
        for (Process node : nodes) {
            lines.add(node.inputReader(UTF_8).readLine());
        }
        return lines;
    }

    /** Connects when it is told to, and ends with its parent, whose end closes the standard input. */
    static final class Node {
        private Node() {}

        public static void main(String[] arguments) throws Exception {
            // With the driver loaded beforehand, the nodes reach the server closer together.
            DriverManager.getConnection(arguments[0]).close();
            System.out.println("ready");
            System.in.read();
            LockOptions options =
                    LockOptions.defaults().withLease(Duration.ofMinutes(5)).withStoreTimeout(Duration.ofSeconds(30));
            try (LockClient locks = Locks.connect(arguments[0], options)) {
                System.out.println(locks.lock("first").tryAcquire().isPresent() ? "held" : "busy");
                System.in.read();
            } catch (RuntimeException e) {
                System.out.println(e);
            }
        }
    }
}
