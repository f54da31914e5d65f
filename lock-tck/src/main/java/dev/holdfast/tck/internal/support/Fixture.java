package dev.holdfast.tck.internal.support;

import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;

/** The internal view of {@code StoreFixture}, which documents each method. It keeps the package dependencies one-way. */
public interface Fixture {
    String url();

    boolean spansProcesses();

    boolean hasLeasePerClaim();

    boolean dropsClaimsWithConnection();

    Duration clockTick();

    Duration longestLease();

    int parallelChecks();

    List<String> childJvmOptions();

    InetSocketAddress serverAddress();

    String urlVia(InetSocketAddress relay);

    String urlWithWrongPassword(String password) throws Exception;

    String urlWithoutPermission() throws Exception;

    LockClient connectWithSuppliedClient(LockOptions options) throws Exception;

    void dropClaim(String namespace, String name) throws Exception;

    long countAfterCleanUp(String namespace) throws Exception;

    void restartKeepingData() throws Exception;

    void restartEmpty() throws Exception;
}
