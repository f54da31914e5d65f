package dev.holdfast.spi;

import dev.holdfast.LockMode;
import dev.holdfast.internal.util.Text;
import java.time.Duration;
import java.util.Objects;

/** One attempt to take a lock, as the engine sends it to a store. Its {@link #id()} alone identifies it. */
public final class Claim {
    private final String id;
    private final String name;
    private final LockMode mode;
    private final Duration lease;
    private final String clientName;
    private final boolean mayWait;

    private Claim(String id, String name, LockMode mode, Duration lease, String clientName, boolean mayWait) {
        this.id = Objects.requireNonNull(id, "id");
        this.name = Objects.requireNonNull(name, "name");
        this.mode = Objects.requireNonNull(mode, "mode");
        this.lease = Objects.requireNonNull(lease, "lease");
        this.clientName = Objects.requireNonNull(clientName, "clientName");
        this.mayWait = mayWait;
    }

    /** Returns a claim that may wait. The engine calls this, and so may a backend's tests. */
    public static Claim of(String id, String name, LockMode mode, Duration lease, String clientName) {
        return new Claim(id, name, mode, lease, clientName, true);
    }

    /** Returns a copy that is not queued if it cannot hold the lock at once. */
    public Claim withoutWaiting() {
        return new Claim(id, name, mode, lease, clientName, false);
    }

    /** Returns the unique id: up to 40 characters of {@code 0-9a-z} and hyphens. */
    public String id() {
        return id;
    }

    /** Returns the lock's name, without the namespace: any well-formed text of 1 to 512 bytes in UTF-8. */
    public String name() {
        return name;
    }

    /** Returns the mode that the claim was made in. */
    public LockMode mode() {
        return mode;
    }

    /** Returns how long the claim lives after its arrival or its last renewal. It is whole milliseconds. */
    public Duration lease() {
        return lease;
    }

    /** Returns the owner's description, for operators: any well-formed text of 1 to 128 bytes in UTF-8. */
    public String clientName() {
        return clientName;
    }

    /** Returns whether the claim joins the queue if it cannot hold the lock at once. */
    public boolean mayWait() {
        return mayWait;
    }

    @Override
    public String toString() {
        return "Claim[" + id + ", " + Text.quote(name) + ", " + mode + "]";
    }
}
