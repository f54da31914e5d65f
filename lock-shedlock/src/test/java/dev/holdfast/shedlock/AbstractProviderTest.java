package dev.holdfast.shedlock;

import static java.time.Duration.ZERO;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.LockClient;
import dev.holdfast.Locks;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;
import net.javacrumbs.shedlock.core.ExtensibleLockProvider;
import net.javacrumbs.shedlock.test.support.AbstractExtensibleLockProviderIntegrationTest;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.ResourceAccessMode;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.junit.jupiter.api.parallel.ResourceLockTarget;

/** ShedLock's provider tests, and a crash test, on the store that a subclass supplies. */
@ResourceLock(value = "store", mode = ResourceAccessMode.READ, target = ResourceLockTarget.CHILDREN)
abstract class AbstractProviderTest extends AbstractExtensibleLockProviderIntegrationTest {
    LockClient locks;

    abstract String getStoreUrl();

    @BeforeEach
    void connect() {
        locks = Locks.connect(getStoreUrl());
    }

    @AfterEach
    void close() {
        forceReleaseHolders(locks, LOCK_NAME1);
        locks.close();
    }

    /** Simulates a holder's crash. Some inherited tests leave a lock held, and {@code close} would wait for it. */
    static void forceReleaseHolders(LockClient client, String name) {
        client.admin().inspect(name).holders().forEach(claim -> client.admin().forceRelease(name, claim.id()));
    }

    @Override
    protected ExtensibleLockProvider getLockProvider() {
        return new HoldfastLockProvider(locks);
    }

    /** A hold that reaches its limit is released in the background. */
    @Override
    protected void assertUnlocked(String name) {
        await().pollDelay(ZERO)
                .atMost(ofMinutes(1))
                .until(() -> locks.admin().inspect(name).holders().isEmpty());
        getLockProvider().lock(lockConfig(name)).orElseThrow().unlock();
    }

    @Override
    protected void assertLocked(String name) {
        assertThat(getLockProvider().lock(lockConfig(name))).isEmpty();
    }

    /** Runs alone: its eight spinning threads could starve a test whose steps must finish within two seconds. */
    @Test
    @Override
    @ResourceLock("store")
    @SuppressWarnings("JUnitMethodInvoked") // The override only adds the resource lock to the inherited test.
    public void fuzzTestShouldPass() throws ExecutionException, InterruptedException {
        super.fuzzTestShouldPass();
    }

    @Test
    void lockAtLeastForSurvivesHolderCrash() {
        for (Duration lockAtLeastFor : List.of(ofMinutes(1), ofHours(23), ofDays(6))) {
            String name = LOCK_NAME1 + lockAtLeastFor;
            try (LockClient crashedClient = Locks.connect(getStoreUrl())) {
                assertThat(new HoldfastLockProvider(crashedClient).lock(lockConfig(name, ofDays(7), lockAtLeastFor)))
                        .isPresent();
                forceReleaseHolders(crashedClient, name);
            }

            assertThat(locks.admin().inspect(name).holders()).isEmpty();
            assertThat(getLockProvider().lock(lockConfig(name, ofDays(7), lockAtLeastFor)))
                    .isEmpty();
            assertLocked(name);
        }
    }
}
