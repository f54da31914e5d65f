package dev.holdfast.tck.internal.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.LockOptions;
import dev.holdfast.tck.internal.client.Backend;
import dev.holdfast.tck.internal.client.TestClient;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** The main class of a child JVM. It reads the store's URL, then executes requests until the end of its input. */
final class ChildMain {
    static final String PING = "PING";
    static final String CONNECT = "CONNECT";
    static final String SATURATE = "SATURATE";
    static final String REPLY_PREFIX = "holdfast-tck-reply ";
    static final String FAILURE_PREFIX = "threw ";

    private final Backend backend;
    private final Map<String, CommandRunner> runners = new ConcurrentHashMap<>();

    private ChildMain(Backend backend) {
        this.backend = backend;
    }

    public static void main(String[] args) {
        try (BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8))) {
            String url = Objects.requireNonNull(input.readLine());
            ChildMain child = new ChildMain(new Backend(url));
            child.backend.warmUp(CommandRunner.TIMEOUT);
            input.lines().forEach(line -> new Thread(() -> child.handleRequest(line.split("\t", 4))).start());
        } catch (Throwable e) {
            System.out.println(e);
        } finally {
            Runtime.getRuntime().halt(0);
        }
    }

    private void handleRequest(String[] request) {
        String reply;
        try {
            reply = execute(request[1], request[2], request[3]);
        } catch (Exception | AssertionError e) {
            reply = FAILURE_PREFIX + e.toString().replaceAll("\\R", " ");
        }
        System.out.println(REPLY_PREFIX + request[0] + "\t" + reply);
    }

    private String execute(String namespace, String command, String argument) throws Exception {
        switch (command) {
            case PING -> {}
            case CONNECT -> runners.put(namespace, new CommandRunner(connect(namespace, Duration.parse(argument))));
            case SATURATE -> {
                List<Duration> durations =
                        Stream.of(argument.split(" ")).map(Duration::parse).toList();
                Duration lease = durations.getFirst();
                new CarrierSaturation(connect(namespace, lease), connect(namespace, lease))
                        .run(durations.get(1), durations.get(2));
            }
            default -> {
                return Objects.requireNonNull(runners.get(namespace))
                        .execute(CommandRunner.Command.valueOf(command), argument);
            }
        }
        return "done";
    }

    private TestClient connect(String namespace, Duration lease) {
        LockOptions options = LockOptions.defaults()
                .withNamespace(namespace)
                .withLease(lease)
                .withStoreTimeout(CommandRunner.TIMEOUT)
                .withConnectTimeout(CommandRunner.TIMEOUT)
                .withClientName("child");
        return backend.connect(options);
    }
}
