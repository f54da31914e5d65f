package com.example.shop;

/** A language model. Each call is slow and expensive. */
interface Model {
    String answer(String question) throws InterruptedException;
}
