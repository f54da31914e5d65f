package dev.holdfast;

import dev.holdfast.internal.util.Text;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A client's settings. Immutable: each {@code with} method returns a copy, or throws {@link IllegalArgumentException}
 * for a value outside its limits.
 *
 * <p>The URL options {@code lease}, {@code store-timeout}, {@code connect-timeout}, {@code namespace}, {@code
 * client-name} and {@code from-url} override these settings.
 */
public final class LockOptions {
    private static final int MAX_TEXT_BYTES = 128;
    private static final LockOptions DEFAULTS = new LockOptions(new Values());

    /** Never changed after the constructor, whose final field publishes it safely. */
    private final Values values;

    private static final class Values {
        Duration lease = Duration.ofSeconds(30);
        Duration storeTimeout = Duration.ofSeconds(3);
        Duration connectTimeout = Duration.ofSeconds(30);
        String namespace = "";

        @Nullable
        String clientName;

        @Nullable
        LockListener listener;

        boolean adminOnly;
        boolean failFast = true;

        @Nullable
        String movingFrom;
    }

    private LockOptions(Values values) {
        this.values = values;
    }

    private LockOptions copyWith(Consumer<Values> change) {
        Values copy = new Values();
        copy.lease = values.lease;
        copy.storeTimeout = values.storeTimeout;
        copy.connectTimeout = values.connectTimeout;
        copy.namespace = values.namespace;
        copy.clientName = values.clientName;
        copy.listener = values.listener;
        copy.adminOnly = values.adminOnly;
        copy.movingFrom = values.movingFrom;
        copy.failFast = values.failFast;
        change.accept(copy);
        return new LockOptions(copy);
    }

    /**
     * Returns the defaults: a lease of 30 s, a store timeout of 3 s, a connect timeout of 30 s, no namespace, the host
     * and pid as the client name, and no listener.
     */
    public static LockOptions defaults() {
        return DEFAULTS;
    }

    /**
     * Sets how long a claim outlives its last renewal, from 100 ms to 24 hours. It is renewed every third of that. A dead
     * holder's lock is free within one lease (rule 6.2), and an outage under a quarter of it loses nothing (rule 6.6).
     */
    public LockOptions withLease(Duration lease) {
        requireBetween("lease", lease, Duration.ofMillis(100), Duration.ofHours(24));
        return copyWith(copy -> copy.lease = lease);
    }

    /** Sets how long one store call may take, from 10 ms to an hour. */
    public LockOptions withStoreTimeout(Duration storeTimeout) {
        requireBetween("store-timeout", storeTimeout, Duration.ofMillis(10), Duration.ofHours(1));
        return copyWith(copy -> copy.storeTimeout = storeTimeout);
    }

    /**
     * Sets how long opening the store may take, from 10 ms to an hour. It includes loading the driver's classes. A refused
     * connection fails at once.
     */
    public LockOptions withConnectTimeout(Duration connectTimeout) {
        requireBetween("connect-timeout", connectTimeout, Duration.ofMillis(10), Duration.ofHours(1));
        return copyWith(copy -> copy.connectTimeout = connectTimeout);
    }

    /**
     * Sets the namespace: up to 128 bytes of UTF-8, without surrounding whitespace. Locks in different namespaces are
     * independent (rule 1.3), and the empty one is the default.
     */
    public LockOptions withNamespace(String namespace) {
        String checked = Text.requireUtf8("The namespace", namespace.strip(), 0, MAX_TEXT_BYTES);
        return copyWith(copy -> copy.namespace = checked);
    }

    /** Sets the name that operators see on this client's claims: 1 to 128 bytes of UTF-8, without surrounding whitespace. */
    public LockOptions withClientName(String clientName) {
        String checked = Text.requireUtf8("The client name", clientName.strip(), 1, MAX_TEXT_BYTES);
        return copyWith(copy -> copy.clientName = checked);
    }

    /** Sets the listener, in place of any earlier one. */
    public LockOptions withListener(LockListener listener) {
        return copyWith(copy -> copy.listener = Objects.requireNonNull(listener, "listener"));
    }

    /**
     * Makes a client that only inspects, lists and force-releases. Connecting then creates nothing in the store, and
     * starts no clean-up there. An attempt to lock, and {@link LockAdmin#check()}, throw {@link IllegalStateException}.
     */
    public LockOptions withAdminOnly() {
        return copyWith(copy -> copy.adminOnly = true);
    }

    /**
     * Sets whether connecting throws if the store is unreachable, as it does by default. With false, it returns a client
     * that tries to connect every second. Until that succeeds, each attempt throws {@link LockUnavailableException} at
     * once, even {@code lock()}. Connecting still throws for a malformed URL, or a permanent failure such as a wrong
     * password.
     */
    public LockOptions withFailFast(boolean failFast) {
        return copyWith(copy -> copy.failFast = failFast);
    }

    /**
     * Sets the old store's URL for a {@code move:N:…} URL. A {@code shift:} URL ignores it. With any other URL
     * connecting fails, since the prefix may have been omitted by mistake. A blank {@code url} clears the setting.
     */
    public LockOptions withMovingFrom(String url) {
        return copyWith(copy -> copy.movingFrom = url.isBlank() ? null : url.strip());
    }

    /** Returns the {@linkplain #withLease lease}. */
    public Duration lease() {
        return values.lease;
    }

    /** Returns the {@linkplain #withStoreTimeout store timeout}. */
    public Duration storeTimeout() {
        return values.storeTimeout;
    }

    /** Returns the {@linkplain #withConnectTimeout connect timeout}. */
    public Duration connectTimeout() {
        return values.connectTimeout;
    }

    /** Returns the {@linkplain #withNamespace namespace}. */
    public String namespace() {
        return values.namespace;
    }

    /** Returns the {@linkplain #withClientName client name}. */
    public String clientName() {
        return values.clientName != null ? values.clientName : DefaultClientName.VALUE;
    }

    /** Returns the {@linkplain #withListener listener}. */
    public Optional<LockListener> listener() {
        return Optional.ofNullable(values.listener);
    }

    /** Returns whether the client {@linkplain #withAdminOnly takes no locks}. */
    public boolean adminOnly() {
        return values.adminOnly;
    }

    /** Returns true if connecting {@linkplain #withFailFast throws} while the store is unreachable. */
    public boolean failFast() {
        return values.failFast;
    }

    /** Returns the {@linkplain #withMovingFrom old store's URL}, password included. */
    public Optional<String> movingFrom() {
        return Optional.ofNullable(values.movingFrom);
    }

    private static void requireBetween(String option, Duration value, Duration min, Duration max) {
        if (value.compareTo(min) < 0 || value.compareTo(max) > 0) {
            throw new IllegalArgumentException("The option %s must be from %s to %s, but is %s"
                    .formatted(option, Text.formatDuration(min), Text.formatDuration(max), Text.formatDuration(value)));
        }
    }

    @Override
    public String toString() {
        return "LockOptions[lease=%s, store-timeout=%s, connect-timeout=%s, namespace=%s, client-name=%s]"
                .formatted(
                        Text.formatDuration(lease()),
                        Text.formatDuration(storeTimeout()),
                        Text.formatDuration(connectTimeout()),
                        Text.quote(namespace()),
                        Text.quote(clientName()));
    }

    /** A holder class, so that the host name lookup, which can be slow, happens on first use. */
    private static final class DefaultClientName {
        static final String VALUE =
                lookUpHostName() + " (pid " + ProcessHandle.current().pid() + ")";

        private static String lookUpHostName() {
            try {
                String host = InetAddress.getLocalHost().getHostName();
                return host.substring(0, Math.min(host.length(), 100));
            } catch (UnknownHostException e) {
                return "unknown host";
            }
        }
    }
}
