package com.example.shop;

/** Reserves a buyer's money. A reservation expires unless an order follows it. */
interface Payments {
    void reserve(String buyer, int cents);
}
