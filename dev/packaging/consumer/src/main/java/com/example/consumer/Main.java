package com.example.consumer;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.Locks;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** Hands a lock from one client to another through the store whose URL is the argument, and prints the results. */
public final class Main {
    private static final Duration TIMEOUT = Duration.ofSeconds(30);

    static void main(String[] args) throws Exception {
        IO.println("module: " + Locks.class.getModule().getName());
        try (LockClient holder = Locks.connect(args[0]);
                LockClient waiter = Locks.connect(args[0])) {
            Hold firstHold = holder.lock("packaging").acquire(TIMEOUT);
            IO.println("excludes: " + waiter.lock("packaging").tryAcquire().isEmpty());

            CompletableFuture<Hold> pendingHold = waiter.lock("packaging").acquireAsync(TIMEOUT);
            firstHold.close();
            try (Hold secondHold = pendingHold.get()) {
                IO.println("token increased: " + (secondHold.token() > firstHold.token()));
            }
        }
    }
}
