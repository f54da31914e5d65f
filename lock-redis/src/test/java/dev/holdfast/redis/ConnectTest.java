package dev.holdfast.redis;

import static dev.holdfast.fixtures.RedisGroup.sendCommand;
import static dev.holdfast.redis.LockSteps.acquire;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.Locks;
import dev.holdfast.fixtures.Ports;
import dev.holdfast.fixtures.RedisServer;
import dev.holdfast.fixtures.Waits;
import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConnectTest {
    @AutoClose
    private static final RedisServer SERVER = RedisServer.start();

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            redis://HOST?replica=1                  | unknown option "replica"
            redis://HOST?replicas=many              | whole number from 0 to 100
            redis://HOST?lease=soon                 | lease
            redis://HOST/zero                       | a database number
            redis://HOST,localhost:PORT             | takes one host
            redis://alice@HOST                      | a user but no password
            redis://HOST?ca-file=ca.pem             | write rediss://
            rediss://HOST?ca-file=missing.pem       | missing.pem
            rediss://HOST?ca-file=pom.xml           | PEM certificates
            redis-cluster://HOST/1                  | only database 0
            redis-sentinel://HOST                   | the primary's name
            redis-sentinel://HOST/a?sentinel-user=b | needs sentinel-password
            """)
    void connectRejectsMalformedUrl(String url, String explanation) {
        assertThatIllegalArgumentException().isThrownBy(() -> connect(url)).withMessageContaining(explanation);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            redis://HOST/99         | DB index is out of range
            redis://:hunter2@HOST   | without any password configured
            redis-cluster://HOST    | cluster support disabled
            redis-sentinel://HOST/a | unknown command
            """)
    void connectFailureContainsServerError(String url, String explanation) {
        assertThatExceptionOfType(LockUnavailableException.class)
                .isThrownBy(() -> connect(url))
                .withMessageContainingAll(SERVER.hostAndPort(), explanation)
                .withMessageNotContaining("hunter2");
    }

    @Test
    void connectFailureMessageContainsServerAddress() {
        try (RedisServer server = RedisServer.start()) {
            server.freeze();
            assertThatExceptionOfType(LockUnavailableException.class)
                    .isThrownBy(() -> Locks.connect(server.url() + "?connect-timeout=2s"))
                    .withMessageContaining(server.hostAndPort() + " did not answer in time");
            server.kill();
            assertThatExceptionOfType(LockUnavailableException.class)
                    .isThrownBy(() -> Locks.connect(server.url()))
                    .withMessageContaining("Cannot reach Redis at " + server.hostAndPort());
        }
    }

    @Test
    void urlIgnoresCaseAndWhitespace() {
        try (LockClient clean = connect("redis://HOST/0?namespace=typed");
                LockClient typed = connect("  REDIS://HOST/ ? Namespace = typed & Replicas = 0 ");
                Hold hold = acquire(clean, "a")) {
            assertThat(typed.lock("a").tryAcquire()).isEmpty();
        }
    }

    @Test
    void valkeyAndRedisSchemesShareLocks() {
        try (LockClient redis = connect("redis://HOST?namespace=valkey");
                LockClient valkey = connect("valkey://HOST?namespace=valkey");
                Hold hold = acquire(redis, "a")) {
            assertThat(valkey.lock("a").tryAcquire()).isEmpty();
        }
    }

    @Test
    void databasesHaveSeparateLocks() {
        try (LockClient three = connect("redis://HOST/3");
                LockClient threeToo = connect("redis://HOST/3");
                LockClient four = connect("redis://HOST/4");
                Hold hold = acquire(three, "a")) {
            assertThat(threeToo.lock("a").tryAcquire()).isEmpty();
            four.lock("a").tryAcquire().orElseThrow().close();
        }
    }

    @Test
    void connectsOverIpv6() throws IOException {
        assumeTrue(
                NetworkInterface.getByInetAddress(InetAddress.getAllByName("::1")[0]) != null,
                "This machine has no ::1");
        try (RedisServer server = RedisServer.startOnHostNetwork("--bind", Ports.HOST, "::1");
                LockClient locks = Locks.connect("redis://[::1]:" + server.port())) {
            acquire(locks, "a").close();
            assertThat(sendCommand(server, "CLIENT LIST TYPE pubsub").get(0)).contains("addr=[::1]:");
        }
    }

    @Test
    void connectRejectsUnknownLayoutOnlyInItsNamespace() {
        sendCommand(SERVER, "SET holdfast:newer:layout 2");
        assertThatExceptionOfType(LockUnavailableException.class)
                .isThrownBy(() -> connect("redis://HOST?namespace=newer"))
                .withMessageContainingAll("holdfast:newer:layout", "layout 2", "only layout 1");

        connect("redis://HOST?namespace=fresh").close();
        assertThat(sendCommand(SERVER, "GET holdfast:fresh:layout")).containsExactly("1");
    }

    @Test
    void reconnectChecksLayoutAgain() {
        try (RedisServer server = RedisServer.start();
                LockClient locks = Locks.connect(server.url())) {
            sendCommand(server, "SET holdfast::layout 2");
            sendCommand(server, "CLIENT KILL TYPE pubsub");
            Awaitility.await()
                    .atMost(Waits.TIMEOUT)
                    .untilAsserted(
                            () -> assertThatThrownBy(() -> acquire(locks, "a").close())
                                    .hasMessageContaining("layout 2"));
        }
    }

    private static LockClient connect(String url) {
        return Locks.connect(
                url.replace("HOST", SERVER.hostAndPort()).replace("PORT", Integer.toString(SERVER.port())));
    }
}
