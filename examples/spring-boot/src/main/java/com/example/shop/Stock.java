package com.example.shop;

import dev.holdfast.spring.WithLock;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

/** Sells one item at a time. Its read takes no row lock, so only Holdfast prevents a lost update. */
@Service
class Stock {
    private final JdbcTemplate jdbc;
    private final Payments payments;

    Stock(JdbcTemplate jdbc, Payments payments) {
        this.jdbc = jdbc;
        this.payments = payments;
    }

    /** Returns false if the product is sold out. */
    @Transactional
    @WithLock(value = "sku:#{#sku}", waitFor = "2m", fence = true)
    boolean sell(String sku, String buyer, int cents) {
        int remaining = jdbc.queryForList("SELECT stock FROM product WHERE sku = ?", Integer.class, sku)
                .getFirst();
        if (remaining == 0) {
            return false;
        }
        payments.reserve(buyer, cents);
        jdbc.update("UPDATE product SET stock = ? WHERE sku = ?", remaining - 1, sku);
        jdbc.update("INSERT INTO orders (buyer, sku, cents) VALUES (?, ?, ?)", buyer, sku, cents);
        return true;
    }
}
