package dev.holdfast.torture.counter;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Stores the highest token of each lock. Callers serialise the calls for one lock. */
public interface Fence extends AutoCloseable {

    /** Records {@code token}, and returns false if a higher token was recorded before. */
    boolean tryAdvance(String lock, long token);

    /** Clears the highest token, as an operator must after a store's tokens have been reset. */
    void reset(String lock);

    @Override
    default void close() {}

    static Fence inMemory() {
        Map<String, Long> highestTokens = new ConcurrentHashMap<>();
        return new Fence() {
            @Override
            public boolean tryAdvance(String lock, long token) {
                return highestTokens.merge(lock, token, Math::max) == token;
            }

            @Override
            public void reset(String lock) {
                highestTokens.remove(lock);
            }
        };
    }
}
