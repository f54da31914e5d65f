package dev.holdfast.redisson;

import static dev.holdfast.fixtures.Waits.waitUntil;
import static dev.holdfast.redisson.RedissonFixtures.TIMEOUT;
import static dev.holdfast.redisson.RedissonFixtures.getResult;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.Locks;
import dev.holdfast.fixtures.Ports;
import dev.holdfast.fixtures.RedisGroup;
import dev.holdfast.fixtures.RedisServer;
import dev.holdfast.fixtures.RedisTls;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The URL forms, and the failures of connect. */
class ConnectTest {
    @AutoClose
    private static RedisServer server;

    @TempDir
    Path directory;

    private final String name = RedissonFixtures.newName();

    @BeforeAll
    static void start() {
        server = RedisServer.start();
    }

    private void assertLocks(String url) throws Exception {
        try (LockClient locks = Locks.connect(url, LockOptions.defaults().withStoreTimeout(TIMEOUT));
                Hold hold = locks.lock(name).acquire(TIMEOUT)) {
            assertThat(locks.admin().inspect(name).holders()).hasSize(1);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"redisson:file:%s", " Redisson:FILE:%s?lease=10s ", "redisson:file://%s"})
    void connectAcceptsYamlWithCustomCodecAndProtocol(String form) throws Exception {
        Path yaml = Files.writeString(directory.resolve("redisson.yaml"), """
                singleServerConfig:
                  address: "redis://%s"
                  connectionMinimumIdleSize: 1
                codec: !<org.redisson.codec.SerializationCodec> {}
                protocol: RESP3
                nettyThreads: 2
                """.formatted(server.hostAndPort()));
        assertLocks(form.formatted(yaml));
    }

    @Test
    void invalidYamlFailureNamesFileWithoutQuotingIt() throws Exception {
        Path yaml = Files.writeString(
                directory.resolve("broken.yaml"), "singleServerConfig:\n  password: \"hunter2\n  x: [");
        assertThatThrownBy(() -> Locks.connect("redisson:file:" + yaml))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("broken.yaml")
                .hasMessageNotContaining("hunter2")
                .hasNoCause();
        assertThatThrownBy(() -> Locks.connect("redisson:file:" + directory.resolve("absent.yaml")))
                .hasMessageContainingAll("no Redisson configuration", "absent.yaml");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "redisson://127.0.0.1:1?colour=red | unknown option",
                "redisson://127.0.0.1:1,127.0.0.1:2 | redisson-cluster://",
                "redisson-sentinel://127.0.0.1:1 | primary's name",
                "redisson-cluster://127.0.0.1:1/3 | only database 0",
                "redisson://127.0.0.1:1?ca-file=ca.pem | redissons://",
                "redisson://app@127.0.0.1:1 | no password",
                "redisson:redisson.yaml | no host"
            })
    void connectRejectsMalformedUrl(String url, String cause) {
        assertThatThrownBy(() -> Locks.connect(url))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(cause);
    }

    @ParameterizedTest
    @ValueSource(strings = {"redisson://%s", "redisson-cluster://%s", "redisson-sentinel://%s/primary"})
    void connectFailureNamesServerAndLeaksNoThread(String form) {
        Set<Thread> before = Thread.getAllStackTraces().keySet();
        try (RedisServer dead = RedisServer.start()) {
            dead.kill();
            assertThatThrownBy(() -> Locks.connect(form.formatted(dead.hostAndPort()) + "?store-timeout=20s"))
                    .isInstanceOf(LockUnavailableException.class)
                    .hasMessageContaining(dead.hostAndPort())
                    .hasMessageFindingMatch("refused|Can't connect");
        }
        waitUntil(
                TIMEOUT,
                () -> Thread.getAllStackTraces().keySet().stream()
                        .noneMatch(thread -> thread.getName().startsWith("redisson-") && !before.contains(thread)));
    }

    @Test
    void connectAcceptsEncodedPasswordAndDatabase() throws Exception {
        server.send("ACL SETUSER odd on >p@s:/w?#&%+d ~* &* +@all");
        assertLocks("redisson://odd:p%40s%3A%2Fw%3F%23%26%25+d@" + server.hostAndPort() + "/5");
        assertThat(RedisGroup.sendCommand(server, "INFO keyspace")).anyMatch(line -> line.startsWith("db5:"));
    }

    @Test
    void waiterPollsWithoutChannelPermission() throws Exception {
        server.send("ACL SETUSER deaf on >password ~* resetchannels +@all");
        String url = "redisson://deaf:password@" + server.hostAndPort();
        try (LockClient holder = Locks.connect(url);
                LockClient otherClient = Locks.connect(url)) {
            Hold hold = holder.lock(name).acquire(TIMEOUT);
            Future<Hold> waiter = otherClient.lock(name).acquireAsync(TIMEOUT);
            waitUntil(TIMEOUT, () -> holder.admin().inspect(name).waiters().size() == 1);
            hold.close();
            try (Hold next = getResult(waiter)) {
                assertThat(next.token()).isGreaterThan(hold.token());
            }
        }
    }

    @Test
    void connectsOverIpv6() throws Exception {
        try (RedisServer both = RedisServer.startOnHostNetwork("--bind", "127.0.0.1", "::1")) {
            assertLocks("redisson://[::1]:" + both.port());
        }
    }

    @Test
    void tlsVerifiesCaAndHostName() throws Exception {
        RedisTls tls = RedisTls.create(directory, "dns:localhost");
        int port = Ports.reserve();
        try (RedisServer secure = tls.startServer(port)) {
            String options = "?store-timeout=20s&ca-file=" + tls.caFile();
            assertLocks("redissons://localhost:" + port + options);
            assertThatThrownBy(() -> Locks.connect("redissons://127.0.0.1:" + port + options))
                    .isInstanceOf(LockUnavailableException.class)
                    .hasMessageContaining("subject alternative");
            assertThatThrownBy(() -> Locks.connect("redissons://localhost:" + port + "?store-timeout=20s"))
                    .isInstanceOf(LockUnavailableException.class)
                    .hasMessageContaining("certification path");
        }
    }

    @Test
    void connectRejectsUnknownLayout() {
        server.send("SET holdfast-redisson:later:layout 2");
        assertThatThrownBy(() -> Locks.connect(RedissonFixtures.toRedissonUrl(server.url()) + "?namespace=later"))
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining("layout 2");
    }
}
