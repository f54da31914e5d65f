package com.example.shop;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;

/** The application. Its locks are in its database, or in the store that {@code HOLDFAST_URL} names. */
@SpringBootApplication
public class Shop {

    public static void main(String[] arguments) {
        SpringApplication.run(Shop.class, arguments);
    }

    /** A stub of a payment provider. */
    @Bean
    Payments payments() {
        return (_, _) -> {};
    }

    /** A stub of a slow language model. */
    @Bean
    Model model() {
        return question -> {
            Thread.sleep(2000);
            return "You asked: " + question;
        };
    }
}
