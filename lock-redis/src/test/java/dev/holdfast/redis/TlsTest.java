package dev.holdfast.redis;

import static dev.holdfast.fixtures.TestOptions.LONG_TIMEOUTS;
import static dev.holdfast.fixtures.Waits.waitUntil;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.holdfast.LockClient;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.Locks;
import dev.holdfast.fixtures.Ports;
import dev.holdfast.fixtures.RedisServer;
import dev.holdfast.fixtures.RedisTls;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus.State;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Base64;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TlsTest {
    private static final int PORT = Ports.reserve();

    @AutoClose
    private static RedisServer server;

    private static RedisTls tls;
    private static String trust;

    @BeforeAll
    static void start(@TempDir Path directory) {
        tls = RedisTls.create(directory, "dns:localhost");
        server = tls.startServer(PORT);
        trust = "?ca-file=" + tls.caFile();
    }

    @Test
    void locksAndGrantMessagesWorkWithPrivateCa() {
        try (StoreHarness harness = new StoreHarness("rediss://localhost:" + PORT + trust)) {
            Claim holder = harness.claim("a", State.HELD);
            Claim next = harness.claim("a", State.WAITING);
            harness.release(holder);
            waitUntil(() -> harness.getGrants().containsKey(next.id()));
        }
    }

    @Test
    void connectRejectsCertificateForOtherHost() {
        assertThatExceptionOfType(LockUnavailableException.class)
                .isThrownBy(() -> Locks.connect("rediss://" + Ports.HOST + ":" + PORT + trust, LONG_TIMEOUTS))
                .withMessageContainingAll("TLS certificate", "matching IP address");
    }

    @Test
    void clusterNodeMayPresentCertificateForUrlHost() {
        int port = Ports.reserve();
        try (RedisServer cluster = tls.startCluster(port)) {
            try (LockClient locks = Locks.connect("rediss-cluster://localhost:" + port + trust, LONG_TIMEOUTS)) {
                locks.lock("a").tryAcquire().orElseThrow().close();
            }
            assertThatExceptionOfType(LockUnavailableException.class)
                    .isThrownBy(
                            () -> Locks.connect("rediss-cluster://" + Ports.HOST + ":" + port + trust, LONG_TIMEOUTS))
                    .withMessageContaining("TLS certificate");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"TLSv1.2", "TLSv1.3"})
    void connectPresentsClientCertificateOrReportsItsAbsence(String protocol) {
        int port = Ports.reserve();
        try (RedisServer strict = tls.startServer(port, "--tls-auth-clients", "yes", "--tls-protocols", protocol)) {
            String url = "valkeys://localhost:" + port + trust;
            try (LockClient locks =
                    Locks.connect(url + "&cert-file=" + tls.certFile() + "&key-file=" + tls.keyFile(), LONG_TIMEOUTS)) {
                locks.lock("a").tryAcquire().orElseThrow().close();
            }
            assertThatExceptionOfType(LockUnavailableException.class)
                    .isThrownBy(() -> Locks.connect(url, LONG_TIMEOUTS))
                    .withMessageContainingAll("client certificate", "cert-file and key-file");
        }
    }

    @Test
    void certFileMayContainLegacyEcKey(@TempDir Path directory) throws IOException {
        byte[] pkcs8 =
                Base64.getMimeDecoder().decode(Files.readString(tls.keyFile()).replaceAll("-----.*-----", ""));
        // The older form is the last element, after the version and the algorithm.
        byte[] sec1 = Arrays.copyOfRange(pkcs8, 2 + 3 + 2 + pkcs8[6] + 2, pkcs8.length);
        Path both = Files.writeString(
                directory.resolve("both.pem"),
                "-----BEGIN EC PRIVATE KEY-----\r\n" + Base64.getMimeEncoder().encodeToString(sec1)
                        + "\r\n-----END EC PRIVATE KEY-----\r\n" + Files.readString(tls.certFile()));
        int port = Ports.reserve();
        try (RedisServer strict = tls.startServer(port, "--tls-auth-clients", "yes");
                LockClient locks =
                        Locks.connect("rediss://localhost:" + port + trust + "&cert-file=" + both, LONG_TIMEOUTS)) {
            locks.lock("a").tryAcquire().orElseThrow().close();
        }
    }

    @Test
    void connectRejectsKeyOfOtherCertificate() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Locks.connect(
                        "rediss://localhost:" + PORT + "?cert-file=" + tls.caFile() + "&key-file=" + tls.keyFile()))
                .withMessageContaining("another certificate");
    }

    @Test
    void connectRejectsUnknownCa() {
        assertThatExceptionOfType(LockUnavailableException.class)
                .isThrownBy(() -> Locks.connect("rediss://localhost:" + PORT, LONG_TIMEOUTS))
                .withMessageContainingAll("TLS certificate", "ca-file");
    }

    @Test
    void connectFailureExplainsTlsMismatch() {
        assertThatExceptionOfType(LockUnavailableException.class)
                .isThrownBy(() -> Locks.connect("redis://" + Ports.HOST + ":" + PORT, LONG_TIMEOUTS))
                .withMessageContaining("rediss://");
        assertThatExceptionOfType(LockUnavailableException.class)
                .isThrownBy(() -> Locks.connect("rediss://" + server.hostAndPort() + "?connect-timeout=2s"))
                .withMessageContaining("TLS");
    }
}
