package com.example.shop;

import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;

/** The shop in a child JVM, which can be paused. It and the test signal events by creating files in {@code directory}. */
record Instance(Process process, Path directory) implements AutoCloseable {
    /** This buyer's first payment pauses the instance with SIGSTOP. */
    static final String PAUSING_BUYER = "pausing";

    static final Duration TIMEOUT = Duration.ofMinutes(3);

    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    static Instance start(Path directory, String databaseUrl) throws IOException {
        Files.createDirectories(directory);
        ProcessBuilder java = new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                Instance.class.getName(),
                directory.toString());
        java.environment().put("CLASSPATH", System.getProperty("java.class.path"));
        java.environment().put("SHOP_DATABASE_URL", databaseUrl);
        return new Instance(
                java.redirectError(ProcessBuilder.Redirect.INHERIT)
                        .redirectOutput(directory.resolve("log").toFile())
                        .start(),
                directory);
    }

    public static void main(String[] arguments) throws IOException {
        Path directory = Path.of(arguments[0]);
        Payments payments = (buyer, _) -> {
            if (buyer.equals(PAUSING_BUYER) && !Files.exists(directory.resolve("paused"))) {
                publishEvent(directory, "paused");
                sendSignal("STOP", ProcessHandle.current().pid());
            }
        };
        Model model = question -> {
            if (question.equals("slow")) {
                publishEvent(directory, "model-called");
                await().atMost(TIMEOUT).until(() -> Files.exists(directory.resolve("model-unblocked")));
            }
            return "42";
        };
        ConfigurableApplicationContext shop = new SpringApplicationBuilder(Shop.class)
                .initializers((GenericApplicationContext context) -> {
                    context.registerBean("testPayments", Payments.class, () -> payments, bean -> bean.setPrimary(true));
                    context.registerBean("testModel", Model.class, () -> model, bean -> bean.setPrimary(true));
                })
                .run("--holdfast.lease=8s", "--server.address=127.0.0.1", "--server.port=0");
        Files.writeString(directory.resolve("port"), shop.getEnvironment().getRequiredProperty("local.server.port"));
        publishEvent(directory, "started");
        // Standard input closes when the test JVM exits, even if it is killed.
        System.in.readAllBytes();
        System.exit(0);
    }

    static void publishEvent(Path directory, String event) {
        try {
            Files.writeString(directory.resolve(event), "");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void sendSignal(String name, long pid) {
        try {
            new ProcessBuilder("sh", "-c", "kill -" + name + " " + pid)
                    .start()
                    .onExit()
                    .join();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    void awaitEvent(String event) throws IOException {
        await().atMost(TIMEOUT).until(() -> Files.exists(directory.resolve(event)) || !process.isAlive());
        if (!process.isAlive()) {
            throw new AssertionError(
                    "The instance exited before event " + event + ":\n" + Files.readString(directory.resolve("log")));
        }
    }

    void resume() {
        sendSignal("CONT", process.pid());
    }

    CompletableFuture<HttpResponse<String>> post(String path, String body) throws IOException {
        URI address = URI.create("http://127.0.0.1:" + Files.readString(directory.resolve("port")) + path);
        HttpRequest request = HttpRequest.newBuilder(address)
                .header("Content-Type", "text/plain")
                .POST(HttpRequest.BodyPublishers.ofString(body))
                .build();
        return HTTP.sendAsync(request, HttpResponse.BodyHandlers.ofString());
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
