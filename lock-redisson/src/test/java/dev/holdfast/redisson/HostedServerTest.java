package dev.holdfast.redisson;

import static dev.holdfast.fixtures.TestOptions.LONG_TIMEOUTS;
import static dev.holdfast.redisson.RedissonFixtures.TIMEOUT;
import static dev.holdfast.redisson.RedissonFixtures.assertValidForLease;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.fixtures.Ports;
import dev.holdfast.fixtures.RedisCluster;
import dev.holdfast.fixtures.RedisServer;
import dev.holdfast.fixtures.RedisTls;
import dev.holdfast.redis.common.Script;
import dev.holdfast.redisson.TestClients.ClientType;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Features of hosted services: a sharding proxy, announced IP addresses, client certificates and script validation. */
class HostedServerTest {

    private static RedisTls tls;

    @BeforeAll
    static void makeCertificates(@TempDir Path directory) {
        tls = RedisTls.create(directory, "dns:localhost");
    }

    @Tag("slow")
    @ParameterizedTest
    @EnumSource(names = {"URL", "SUPPLIED_SINGLE"})
    void renewSucceedsOnShardedServerBehindOneAddress(ClientType clientType) throws Exception {
        Duration lease = Duration.ofSeconds(4);
        try (RedisServer sharded = RedisCluster.startSingleNode();
                TestClients clients = new TestClients()) {
            LockClient locks = clients.connect(clientType, sharded.address(), LONG_TIMEOUTS.withLease(lease));
            List<Hold> holds = new ArrayList<>();
            for (int i = 0; i < 200; i++) {
                holds.add(locks.lock("name-" + i).acquire(TIMEOUT));
            }
            assertValidForLease(holds.get(199), lease);
            assertThat(holds).allMatch(Hold::isValid);
            holds.forEach(Hold::close);
        }
    }

    @Tag("slow")
    @Test
    void clusterNodeMayPresentCertificateForUrlHost() throws Exception {
        int port = Ports.reserve();
        try (RedisServer node = tls.startCluster(port);
                TestClients clients = new TestClients()) {
            String options = "?ca-file=" + tls.caFile();
            for (String hosts : List.of("localhost:%d", "localhost:%d,127.0.0.1:%1$d")) {
                clients.connect("redissons-cluster://" + hosts.formatted(port) + options, LONG_TIMEOUTS)
                        .lock("stock")
                        .acquire(TIMEOUT)
                        .close();
            }
            assertThatThrownBy(() -> clients.connect("redissons-cluster://127.0.0.1:" + port + options, LONG_TIMEOUTS))
                    .isInstanceOf(LockUnavailableException.class)
                    .hasMessageContaining("subject alternative");
        }
    }

    @Test
    void connectPresentsClientCertificateOrReportsItsAbsence() throws Exception {
        int port = Ports.reserve();
        try (RedisServer strict = tls.startServer(port, "--tls-auth-clients", "yes");
                TestClients clients = new TestClients()) {
            String url = "redissons://localhost:" + port + "?ca-file=" + tls.caFile();
            clients.connect(url + "&cert-file=" + tls.certFile() + "&key-file=" + tls.keyFile(), LONG_TIMEOUTS)
                    .lock("stock")
                    .acquire(TIMEOUT)
                    .close();
            assertThatThrownBy(() -> clients.connect(url, LONG_TIMEOUTS))
                    .isInstanceOf(LockUnavailableException.class)
                    .hasMessageContaining("cert-file");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"claim", "renew", "release", "downgrade", "inspect"})
    void scriptsUseOnlyLiteralCommandNames(String name) {
        String source = Script.load(RedissonLocks.class, "/lock-redisson/" + name + ".lua")
                .source();
        assertThat(source).contains("redis.call('").doesNotContainPattern("redis\\.p?call\\b(?!\\('[A-Z]+')");
    }
}
