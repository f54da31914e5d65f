package dev.holdfast.redisson;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.fixtures.RedisCluster;
import dev.holdfast.fixtures.RedisGroup;
import dev.holdfast.fixtures.RedisServer;
import dev.holdfast.redisson.internal.transport.RedissonTransport;
import java.lang.classfile.ClassFile;
import java.lang.classfile.constantpool.ClassEntry;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.redisson.RedissonKeys;
import org.redisson.api.RedissonClient;

/** Pins what the transport package assumes of Redisson's internal classes, and that no other package uses them. */
class RedissonInternalsTest {
    @Test
    void onlyTransportPackageReferencesRedissonInternals() throws Exception {
        Path root = Path.of(RedissonLocks.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toURI());
        Set<String> packages = new HashSet<>();
        try (Stream<Path> files = Files.walk(root)) {
            for (Path file :
                    files.filter(path -> path.toString().endsWith(".class")).toList()) {
                for (var entry : ClassFile.of().parse(file).constantPool()) {
                    if (entry instanceof ClassEntry type
                            && type.asInternalName().matches("org/redisson/(?!api/|config/|Redisson$).*")) {
                        packages.add(file.getParent().getFileName().toString());
                    }
                }
            }
        }
        assertThat(packages).containsExactly("transport");
    }

    @Test
    void getEntrySetConnectsLazyClientAndWriteEntryIsPrimary() {
        try (RedisServer server = RedisServer.start();
                TestClients clients = new TestClients()) {
            RedissonClient redisson =
                    clients.newRedisson(RedissonFixtures.newConfig(server).setLazyInitialization(true));
            var manager =
                    ((RedissonKeys) redisson.getKeys()).getCommandExecutor().getConnectionManager();
            assertThat(RedisGroup.sendCommand(server, "INFO clients")).contains("connected_clients:1");

            assertThat(manager.getEntrySet()).hasSize(1);

            assertThat(RedisGroup.sendCommand(server, "INFO clients")).doesNotContain("connected_clients:1");
            assertThat(manager.getWriteEntry(0).getClient().getAddr().getPort()).isEqualTo(server.port());
        }
    }

    @Test
    void computeSlotMatchesClusterKeyslot() {
        try (RedisServer server = RedisCluster.startSingleNode()) {
            for (String key : List.of("stock", "{a}b", "{}{a}", "}{a}", "{a", "a{b}{c}")) {
                assertThat(":" + RedissonTransport.computeSlot(key))
                        .as(key)
                        .isEqualTo(server.send("CLUSTER KEYSLOT " + key));
            }
        }
    }
}
