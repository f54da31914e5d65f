package dev.holdfast.tck;

import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.tck.internal.support.SkipException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;

/**
 * Describes a running store to the kit. Only {@link #url()} is required. The other methods are of two kinds:
 *
 * <ul>
 *   <li><em>Facts</em> about the store, whose defaults fit most stores.
 *   <li><em>Hooks</em> that cause a fault or look inside the store. A check that needs a hook which is not overridden is
 *       skipped, and the report says so. To decide at run time, call the default: {@code StoreFixture.super.hook()}.
 * </ul>
 *
 * <p>Checks run concurrently, each in a namespace of its own, so methods are called concurrently. A check has up to 6
 * clients, and a client up to 8 claims at a time. A few checks make hundreds, unless the store refuses more or {@linkplain
 * #dropsClaimsWithConnection() keeps them on connections}. No unrelated check runs during a restart.
 */
@FunctionalInterface
public interface StoreFixture {

    /** Returns the store's URL. The kit sets the lease, store timeout, namespace and client name itself. */
    String url();

    // Facts

    /**
     * Returns whether other processes reach the same locks through the URL. If so, the kit starts and kills child JVMs.
     */
    default boolean spansProcesses() {
        return true;
    }

    /**
     * Returns whether each claim expires by its own lease unless the engine renews it. It is false for a store whose
     * claims live as long as their client's session (rule 6.7).
     */
    default boolean hasLeasePerClaim() {
        return true;
    }

    /** Returns whether the store drops a claim when its connection is reset (rule 6.6). */
    default boolean dropsClaimsWithConnection() {
        return false;
    }

    /** Returns how long a claim may outlive its lease, because the store rounds leases up or checks them in steps. */
    default Duration clockTick() {
        return Duration.ZERO;
    }

    /**
     * Returns the longest lease that the store honours, which must be at least 10 s. The kit asks for about 4 s where it
     * waits for an expiry, mostly for up to 30 s otherwise, and once for this lease.
     */
    default Duration longestLease() {
        return Duration.ofHours(24);
    }

    /** Returns how many checks may run at once. Lower it for a server that takes few connections. */
    default int parallelChecks() {
        return 24;
    }

    /** Returns options that the kit's child JVMs need to reach the store, such as a trust store's system properties. */
    default List<String> childJvmOptions() {
        return List.of();
    }

    // Hooks

    /** Returns the one address that clients talk to, so that the kit can put a {@link TcpRelay} in front of it. */
    default InetSocketAddress serverAddress() {
        throw SkipException.forMissingHook("serverAddress()");
    }

    /** Returns a URL that reaches the store through a relay: by default {@link #url()} with its host and port replaced. */
    default String urlVia(InetSocketAddress relay) {
        String server = serverAddress().getHostString() + ":" + serverAddress().getPort();
        if (!url().contains(server)) {
            throw new IllegalStateException("The fixture's URL does not contain " + server + ": override urlVia");
        }
        return url().replace(server, relay.getHostString() + ":" + relay.getPort());
    }

    /**
     * Returns a URL that the store refuses, at connection or at the first attempt, because it has this wrong password.
     *
     * @param password letters and digits
     */
    default String urlWithWrongPassword(String password) throws Exception {
        throw SkipException.forMissingHook("urlWithWrongPassword()");
    }

    /** Returns a URL whose user the store knows, but does not allow to take locks. */
    default String urlWithoutPermission() throws Exception {
        throw SkipException.forMissingHook("urlWithoutPermission()");
    }

    /**
     * Connects through a client, pool or data source that the application supplies: the same one on each call, which the
     * test closes after the kit has run (rule 10.3).
     */
    default LockClient connectWithSuppliedClient(LockOptions options) throws Exception {
        throw SkipException.forMissingHook("connectWithSuppliedClient()");
    }

    /**
     * Removes a lock's only claim without using the backend, as an operator might: deletes its key, node or row, or
     * kills its connection. {@code namespace} and {@code name} consist of lower-case letters and digits.
     */
    default void dropClaim(String namespace, String name) throws Exception {
        throw SkipException.forMissingHook("dropClaim()");
    }

    /**
     * Counts the keys, nodes, rows or files that the store keeps for the names of a namespace, after causing any
     * cleanup of idle names that would not happen by itself within a few seconds. Those whose number has a fixed limit,
     * such as a counter for each bucket, are left out. So the count is positive while a lock is held, and zero in the
     * end (rule 10.4).
     */
    default long countAfterCleanUp(String namespace) throws Exception {
        throw SkipException.forMissingHook("countAfterCleanUp()");
    }

    /**
     * Restarts the server at the same address with its data, and returns when it responds. Kill it if you can: an
     * orderly shutdown flushes the writes that a crash would lose.
     */
    default void restartKeepingData() throws Exception {
        throw SkipException.forMissingHook("restartKeepingData()");
    }

    /** Restarts the server at the same address without its locks, and returns when it responds. This runs last. */
    default void restartEmpty() throws Exception {
        throw SkipException.forMissingHook("restartEmpty()");
    }
}
