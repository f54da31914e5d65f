package dev.holdfast.cli.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.cli.common.ExitException;
import dev.holdfast.cli.common.ExitStatus;
import dev.holdfast.cli.common.Logging;
import dev.holdfast.cli.common.StoreCommand;
import java.io.BufferedReader;
import java.io.Closeable;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** A {@link Seller} in a child JVM. It exits at EOF on its standard input, so it also ends if the demo is killed. */
final class SellerProcess implements Closeable {
    private static final Duration EXIT_TIMEOUT = Duration.ofSeconds(5);

    private final Process process;
    private final BufferedReader replies;

    SellerProcess(String url, String fromUrl, String lockName, Stock stock) throws IOException {
        ProcessBuilder builder = new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "--enable-native-access=ALL-UNNAMED",
                "-cp",
                System.getProperty("java.class.path"),
                Seller.class.getName(),
                lockName,
                stock.file().toString(),
                Boolean.toString(Logging.isVerbose()));
        builder.environment().put(StoreCommand.URL_VARIABLE, url);
        builder.environment().put(StoreCommand.FROM_URL_VARIABLE, fromUrl);
        process = builder.redirectError(Logging.isVerbose() ? Redirect.INHERIT : Redirect.DISCARD)
                .start();
        replies = process.inputReader(UTF_8);
    }

    /** Waits until the seller has connected to the store. */
    void awaitReady() throws IOException, InterruptedException {
        awaitReply();
    }

    void startSelling(boolean locked) throws IOException {
        process.getOutputStream().write((locked + "\n").getBytes(UTF_8));
        process.getOutputStream().flush();
    }

    Sale.Receipt awaitReceipt() throws IOException, InterruptedException {
        List<Integer> tickets = Stream.of(awaitReply().split(" "))
                .filter(ticket -> !ticket.isEmpty())
                .map(Integer::valueOf)
                .toList();
        return new Sale.Receipt(process.pid(), tickets);
    }

    @Override
    public void close() throws IOException {
        try {
            process.getOutputStream().close();
            process.waitFor(EXIT_TIMEOUT);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            process.destroyForcibly();
        }
    }

    /** Returns the payload of the next reply, or throws the seller's failure. */
    private String awaitReply() throws IOException, InterruptedException {
        for (String line = replies.readLine(); line != null; line = replies.readLine()) {
            if (line.startsWith(Seller.REPLY_PREFIX)) {
                String[] reply = line.substring(Seller.REPLY_PREFIX.length()).split(" ", 2);
                int status = Integer.parseInt(reply[0]);
                if (status != 0) {
                    throw new ExitException(status, reply[1]);
                }
                return reply[1];
            }
        }
        throw new ExitException(
                ExitStatus.INTERNAL,
                "The seller with pid %d ended early, with status %d (--verbose shows more)"
                        .formatted(process.pid(), process.waitFor()));
    }
}
