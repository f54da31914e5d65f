package dev.holdfast.cli.demo;

import java.io.IOException;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** One round of the demo: the tickets that each seller reported, and the count that remains in the stock file. */
record Sale(List<Receipt> receipts, int remaining) {
    static final int SELLER_COUNT = 4;
    static final int BUYER_COUNT = 60;
    static final int TICKET_COUNT = 50;

    record Receipt(long pid, List<Integer> tickets) {}

    /** Fills the stock and has all sellers sell at once. */
    static Sale run(List<SellerProcess> sellers, Stock stock, boolean locked) throws IOException, InterruptedException {
        stock.write(TICKET_COUNT);
        for (SellerProcess seller : sellers) {
            seller.startSelling(locked);
        }
        List<Receipt> receipts = new ArrayList<>();
        for (SellerProcess seller : sellers) {
            receipts.add(seller.awaitReceipt());
        }
        return new Sale(receipts, stock.read());
    }

    /** Tells whether every ticket was sold, and none twice. */
    boolean isExact() {
        return remaining == 0
                && getSoldTickets()
                        .equals(IntStream.rangeClosed(1, TICKET_COUNT).boxed().toList());
    }

    void print(PrintWriter out) {
        for (Receipt receipt : receipts) {
            String tickets = receipt.tickets().stream().map("%2d"::formatted).collect(Collectors.joining(" "));
            out.printf(
                    "  pid %-7d sold %2d: %s%n",
                    receipt.pid(), receipt.tickets().size(), tickets);
        }
        out.printf("  %s%n", formatSummary());
    }

    private String formatSummary() {
        List<Integer> sold = getSoldTickets();
        if (isExact()) {
            return "Exactly %d sold, each ticket once. %d buyers were turned away."
                    .formatted(sold.size(), BUYER_COUNT - sold.size());
        }
        long duplicateCount = sold.stream()
                .distinct()
                .filter(ticket -> Collections.frequency(sold, ticket) > 1)
                .count();
        return "%s: %d sold of %d. %d tickets went to several buyers, and the stock says %d are left."
                .formatted(
                        sold.size() > TICKET_COUNT ? "Oversold" : "Wrong",
                        sold.size(),
                        TICKET_COUNT,
                        duplicateCount,
                        remaining);
    }

    private List<Integer> getSoldTickets() {
        return receipts.stream()
                .flatMap(receipt -> receipt.tickets().stream())
                .sorted()
                .toList();
    }
}
