package dev.holdfast.cli.demo;

import static dev.holdfast.cli.demo.Sale.BUYER_COUNT;
import static dev.holdfast.cli.demo.Sale.SELLER_COUNT;
import static dev.holdfast.cli.demo.Sale.TICKET_COUNT;

import dev.holdfast.cli.common.ExitException;
import dev.holdfast.cli.common.ExitStatus;
import dev.holdfast.cli.common.StoreCommand;
import dev.holdfast.cli.common.UrlRedactor;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;

/** {@code holdfast demo}: the same sale by several processes, without a lock and then with one. */
@Command(
        name = "demo",
        header = "Sell 50 tickets from four processes, without a lock and with one.",
        description = "Without a store URL, starts an embedded ZooKeeper server. "
                + "The exit status is 1 if the sale with the lock does not sell each ticket exactly once.",
        footer = {"%nExample:", "  holdfast demo --url redis://localhost:6379"})
public final class DemoCommand extends StoreCommand {

    @Override
    public Integer call() throws IOException, InterruptedException {
        PrintWriter out = out();
        try (TemporaryDirectory directory = new TemporaryDirectory()) {
            String url = resolveUrl().isPresent()
                    ? resolveUrl().get()
                    : directory
                            .register(new EmbeddedZooKeeper(directory.path().resolve("zookeeper")))
                            .url();
            String fromUrl = resolveUrl().isPresent() ? resolveFromUrl() : "";
            String storeDescription = UrlRedactor.describeStores(url, fromUrl);

            Stock stock = new Stock(directory.path().resolve("stock"));
            // A unique lock name, so that the demo does not contend with other users of the store.
            String lockName = directory.path().getFileName().toString();
            List<SellerProcess> sellers = new ArrayList<>();
            for (int i = 0; i < SELLER_COUNT; i++) {
                sellers.add(directory.register(new SellerProcess(url, fromUrl, lockName, stock)));
            }
            for (SellerProcess seller : sellers) {
                seller.awaitReady();
            }

            out.printf(
                    "%d seller processes serve %d buyers from a stock of %d tickets.%n",
                    SELLER_COUNT, BUYER_COUNT, TICKET_COUNT);
            out.printf(
                    "Each reads the stock, takes %d ms over the payment, and writes the stock back.%n",
                    Seller.PAYMENT_DURATION.toMillis());

            out.printf("%nWithout a lock%n");
            Sale.run(sellers, stock, false).print(out);

            out.printf("%nWith a lock on %s%s%n", storeDescription, resolveUrl().isPresent() ? "" : " (embedded)");
            Sale locked = Sale.run(sellers, stock, true);
            locked.print(out);
            if (!locked.isExact()) {
                String reason = storeDescription.startsWith("memory:") ? ": memory: locks are local to one JVM" : "";
                throw new ExitException(ExitStatus.FAILURE, "The sale with the lock went wrong" + reason);
            }
            return 0;
        }
    }
}
