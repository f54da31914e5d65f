package dev.holdfast.spi;

import java.time.Duration;

/**
 * Durable, monotonically increasing numbers (max-registers), each under a key in the client's namespace. Jobs record
 * their starts in them, and a move its cut-over. Taking a maximum is idempotent and commutative, so a repeated or
 * delayed write is safe.
 *
 * <p>A key is any well-formed text of 1 to 520 bytes in UTF-8, compared exactly. Marks are independent of locks,
 * outlive the client that raised them, and are as durable as claims. Both operations reflect every raise that finished
 * before they began, so a replica that may lag must refuse them. Timeouts and failures are as for {@link LockStore}.
 */
public interface Marks {

    /** The maximum retention, 100 years. A store may keep such a mark permanently. */
    Duration FOREVER = Duration.ofDays(36_525);

    /**
     * Reads a mark. It creates nothing persistent, so it works before the first raise, and without the privilege to
     * create.
     */
    Mark read(String key);

    /**
     * Atomically sets a mark to the maximum of its value and {@code value}, and returns its previous value. In either
     * case the mark is then kept for at least {@code retention} by the store's clock: a raise never shortens its life.
     * An expired mark reads as zero, and the store eventually removes it.
     *
     * @param value any positive number. All 63 bits are significant, so a double cannot represent it.
     * @param retention whole milliseconds, from one to {@link #FOREVER}
     */
    Mark raise(String key, long value, Duration retention);
}
