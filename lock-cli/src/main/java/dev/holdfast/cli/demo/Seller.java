package dev.holdfast.cli.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.Locks;
import dev.holdfast.cli.common.ExitException;
import dev.holdfast.cli.common.Logging;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** The main class of the demo's child processes. It reads one request per line from its {@link SellerProcess}. */
final class Seller {
    static final Duration PAYMENT_DURATION = Duration.ofMillis(25);

    /**
     * Starts a reply line: an exit status, then the ticket numbers or an error message. Other lines come from the
     * JVM.
     */
    static final String REPLY_PREFIX = "seller: ";

    private static final Duration ACQUIRE_TIMEOUT = Duration.ofSeconds(30);

    private final DistributedLock lock;
    private final Stock stock;

    private Seller(DistributedLock lock, Stock stock) {
        this.lock = lock;
        this.stock = stock;
    }

    /**
     * Arguments: lock name, stock file, verbose flag. Each input line starts a round, and says whether to use the
     * lock.
     */
    public static void main(String[] args) {
        Logging.configure(Boolean.parseBoolean(args[2]));
        PrintStream replies = new PrintStream(System.out, true, UTF_8);
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        try (LockClient locks = Locks.connect()) {
            Seller seller = new Seller(locks.lock(args[0]), new Stock(Path.of(args[1])));
            replies.println(REPLY_PREFIX + "0 ");
            for (String request = requests.readLine(); request != null; request = requests.readLine()) {
                List<Integer> sold = seller.serveBuyers(Boolean.parseBoolean(request));
                replies.println(
                        REPLY_PREFIX + "0 " + sold.stream().map(String::valueOf).collect(Collectors.joining(" ")));
            }
        } catch (Exception e) {
            ExitException failure = ExitException.of(e);
            failure.logCause();
            replies.println(REPLY_PREFIX + failure.status() + " " + failure.formatLine());
        }
    }

    private List<Integer> serveBuyers(boolean locked) throws IOException, InterruptedException {
        List<Integer> sold = new ArrayList<>();
        for (int buyer = 0; buyer < Sale.BUYER_COUNT / Sale.SELLER_COUNT; buyer++) {
            if (locked) {
                try (Hold hold = lock.acquire(ACQUIRE_TIMEOUT)) {
                    sellTicket().ifPresent(sold::add);
                }
            } else {
                sellTicket().ifPresent(sold::add);
            }
        }
        return sold;
    }

    /** Returns the number of the ticket sold, or nothing if there was none left. */
    private Optional<Integer> sellTicket() throws IOException, InterruptedException {
        int remaining = stock.read();
        if (remaining == 0) {
            return Optional.empty();
        }
        Thread.sleep(PAYMENT_DURATION);
        stock.write(remaining - 1);
        return Optional.of(Sale.TICKET_COUNT - remaining + 1);
    }
}
