package dev.holdfast.shedlock;

import static java.time.Duration.ZERO;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.LockClient;
import dev.holdfast.LockLostException;
import dev.holdfast.Locks;
import dev.holdfast.memory.MemoryFaults;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.Lock;
import java.util.regex.Pattern;
import net.javacrumbs.shedlock.core.LockConfiguration;
import net.javacrumbs.shedlock.core.LockProvider;
import net.javacrumbs.shedlock.core.SimpleLock;
import net.javacrumbs.shedlock.support.LockException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;
import org.springframework.integration.support.locks.LockRegistry;

/** Runs the recipes of docs/migrating.md for ShedLock and Spring Integration. */
class MigrationGuideTest {
    private final String url = "memory:" + UUID.randomUUID();
    private final LockClient node = Locks.connect(url);
    private final LockClient otherNode = Locks.connect(url);
    /** Any provider would do as the old one. This is one on another store. */
    private final LockClient oldStore = Locks.connect("memory:" + UUID.randomUUID());

    static final class FirstDeployment {
        private final LockProvider oldProvider;

        FirstDeployment(LockProvider oldProvider) {
            this.oldProvider = oldProvider;
        }

        @Bean
        LockProvider lockProvider(LockClient locks) {
            return new HoldfastLockProvider(locks).alongside(oldProvider);
        }
    }

    @Bean
    LockProvider lockProvider(LockClient locks) {
        return new HoldfastLockProvider(locks);
    }

    @Bean
    LockRegistry<Lock> lockRegistry(LockClient locks) {
        return key -> locks.lock("integration:" + key);
    }

    @AfterEach
    void close() {
        List.of(node, otherNode, oldStore).forEach(LockClient::close);
    }

    @Test
    void guideSamplesMatchThisFile() throws IOException {
        String guide = Files.readString(Path.of("../docs/migrating.md"));
        String source =
                Files.readString(Path.of("src/test/java", getClass().getName().replace('.', '/') + ".java"));

        assertThat(Pattern.compile("(?s)```java\\s+(@Bean.*?)```")
                        .matcher(guide)
                        .results())
                .hasSize(3)
                .allSatisfy(sample -> assertThat(source).containsIgnoringWhitespaces(sample.group(1)));
    }

    @Test
    void providersOfConsecutiveDeploymentsExcludeEachOther() {
        LockProvider oldOnlyProvider = new HoldfastLockProvider(oldStore);
        LockProvider compositeProvider = new FirstDeployment(oldOnlyProvider).lockProvider(node);
        LockProvider newOnlyProvider = lockProvider(otherNode);

        assertExcludes(oldOnlyProvider, compositeProvider);
        assertExcludes(compositeProvider, oldOnlyProvider);
        assertExcludes(compositeProvider, newOnlyProvider);
        assertExcludes(newOnlyProvider, compositeProvider);
        assertThat(oldStore.admin().list("", 10)).isEmpty();
    }

    private static void assertExcludes(LockProvider firstProvider, LockProvider secondProvider) {
        String name = UUID.randomUUID().toString();
        SimpleLock running = firstProvider.lock(createConfiguration(name, ZERO)).orElseThrow();
        assertThat(secondProvider.lock(createConfiguration(name, ZERO))).isEmpty();
        running.unlock();
        secondProvider.lock(createConfiguration(name, ZERO)).orElseThrow().unlock();

        firstProvider.lock(createConfiguration(name, ofHours(1))).orElseThrow().unlock();
        assertThat(secondProvider.lock(createConfiguration(name, ofHours(1)))).isEmpty();
    }

    @Test
    void lockReleasesOldLockWhenNewStoreFails() {
        LockProvider compositeProvider = new FirstDeployment(new HoldfastLockProvider(oldStore)).lockProvider(node);
        MemoryFaults.of(node).startOutage();

        assertThatThrownBy(() -> compositeProvider.lock(createConfiguration("a", ZERO)))
                .isInstanceOf(LockException.class);
        assertThat(oldStore.admin().list("", 10)).isEmpty();
    }

    private static LockConfiguration createConfiguration(String name, Duration lockAtLeastFor) {
        return new LockConfiguration(Instant.now(), name, ofHours(2), lockAtLeastFor);
    }

    @Test
    void registryLockIsExclusiveAndReentrant() throws Exception {
        LockRegistry<Lock> localRegistry = lockRegistry(node);
        LockRegistry<Lock> remoteRegistry = lockRegistry(otherNode);
        UUID key = UUID.randomUUID();

        localRegistry.executeLocked(key, () -> {
            assertThat(localRegistry.executeLocked(key.toString(), ZERO, () -> "again"))
                    .isEqualTo("again");
            assertThat(remoteRegistry.executeLocked("other", ZERO, () -> "free"))
                    .isEqualTo("free");
            assertThatThrownBy(() -> remoteRegistry.executeLocked(key, ofMillis(20), () -> "busy"))
                    .isInstanceOf(TimeoutException.class);
        });
        assertThat(remoteRegistry.executeLocked(key, ZERO, () -> "released")).isEqualTo("released");
    }

    @Test
    void registryUnlockThrowsAfterLoss() {
        assertThatThrownBy(() -> lockRegistry(node)
                        .executeLocked("a", () -> MemoryFaults.of(node).lose("integration:a")))
                .isInstanceOf(LockLostException.class);
    }
}
