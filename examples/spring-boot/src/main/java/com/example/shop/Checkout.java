package com.example.shop;

import dev.holdfast.LockLostException;
import org.springframework.dao.TransientDataAccessException;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

/** Accepts orders. Each is one transaction, which is retried if the fence or a lost lock rolls it back. */
@RestController
class Checkout {
    private static final int MAX_ATTEMPTS = 200;

    private record Product(String sku, int cents) {}

    private final JdbcTemplate jdbc;
    private final TransactionTemplate transaction;
    private final Stock stock;

    Checkout(JdbcTemplate jdbc, TransactionTemplate transaction, Stock stock) {
        this.jdbc = jdbc;
        this.transaction = transaction;
        this.stock = stock;
    }

    @PostMapping("/products/{sku}/orders")
    void placeOrder(@PathVariable String sku, @RequestBody String buyer) {
        for (int attempt = 1; ; attempt++) {
            try {
                transaction.executeWithoutResult(_ -> buyProduct(sku, buyer));
                return;
            } catch (TransientDataAccessException | LockLostException e) {
                if (attempt == MAX_ATTEMPTS) {
                    throw new ResponseStatusException(
                            HttpStatus.SERVICE_UNAVAILABLE, "Order failed after " + MAX_ATTEMPTS + " attempts", e);
                }
            }
        }
    }

    private void buyProduct(String sku, String buyer) {
        // This read fixes the transaction's snapshot before the lock is taken. Without the fence, the sale would
        // read a stale stock count, which misses the sales that committed while it waited.
        Product product = jdbc
                .query(
                        "SELECT sku, cents FROM product WHERE sku = ?",
                        (row, _) -> new Product(row.getString(1), row.getInt(2)),
                        sku)
                .stream()
                .findFirst()
                .orElseThrow(() -> new ResponseStatusException(HttpStatus.NOT_FOUND, "No such product"));
        // Pass the stored SKU: MySQL's comparison ignores case, but lock names are case-sensitive.
        if (!stock.sell(product.sku(), buyer, product.cents())) {
            throw new ResponseStatusException(HttpStatus.GONE, "Sold out");
        }
    }
}
