package dev.holdfast.benchmark;

import dev.holdfast.fixtures.Server;
import java.util.List;

/** A running server with its default durability settings, and the lock implementations to compare on it. */
interface Backend extends AutoCloseable {

    Server getServer();

    List<Implementation> getImplementations();

    /** Returns the number of client requests that the server received during {@code action}. */
    long countRequestsDuring(Implementation.Action action) throws Exception;

    @Override
    default void close() {
        getServer().close();
    }
}
