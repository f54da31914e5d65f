package dev.holdfast.jdbc;

import static dev.holdfast.fixtures.TestOptions.LONG_TIMEOUTS;
import static dev.holdfast.fixtures.Waits.waitUntilAsserted;
import static dev.holdfast.jdbc.Sandbox.WAIT;
import static dev.holdfast.jdbc.Sandbox.awaitWaiters;
import static dev.holdfast.jdbc.Sandbox.tokenOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockInfo;
import dev.holdfast.LockLostException;
import dev.holdfast.LockOptions;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.tck.TcpRelay;
import java.sql.Connection;
import java.sql.DriverManager;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PessimisticTest {
    @AutoClose
    private final Sandbox sandbox = new Sandbox();

    @Test
    void holdIsRowLockSharedByReaders() throws Exception {
        LockClient client = sandbox.connect("pessimistic");
        String exclusive = "SELECT name FROM holdfast_row FOR UPDATE SKIP LOCKED";
        String shared = "SELECT name FROM holdfast_row /*!80000 FOR SHARE */ /*M! LOCK IN SHARE MODE */ SKIP LOCKED";

        try (Hold hold = client.lock("job").acquire(WAIT)) {
            assertThat(sandbox.sql(shared)).isEmpty();
        }
        try (Hold hold = client.readWriteLock("job").readLock().acquire(WAIT)) {
            assertThat(sandbox.sql(shared)).containsExactly("job");
            assertThat(sandbox.sql(exclusive)).isEmpty();
        }
        assertThat(sandbox.sql(exclusive)).containsExactly("job");
    }

    @Test
    void holderIsListedWhileDowngradeHasUnlockedRow() throws Exception {
        PlainPool holders = sandbox.own(new PlainPool(sandbox::connection));
        PlainPool lookers = sandbox.own(new PlainPool(sandbox::connection));
        var both = sandbox.connect("pessimistic", holders.dataSource()).readWriteLock("job");
        LockClient looker = sandbox.connect("pessimistic", lookers.dataSource());
        assertThat(both.writeLock().tryLock() && both.readLock().tryLock()).isTrue();
        CompletableFuture<Void> inGap = new CompletableFuture<>();
        CompletableFuture<Void> looked = new CompletableFuture<>();
        holders.hook = statement -> {
            if (statement.contains("LOCK IN SHARE MODE")) {
                inGap.complete(null);
                looked.join();
            }
        };
        AtomicReference<Thread> scanner = new AtomicReference<>();
        lookers.hook = statement -> {
            // The downgrade goes on once a look has found no note, and is giving its connection back for other calls.
            if (statement.contains("FROM holdfast_claim c WHERE namespace")) {
                scanner.set(Thread.currentThread());
            } else if (statement.startsWith("COMMIT") && Thread.currentThread().equals(scanner.get())) {
                looked.complete(null);
            }
        };
        Future<LockInfo> seen = Sandbox.start(() -> {
            inGap.join();
            return looker.admin().inspect("job");
        });

        both.writeLock().unlock();

        assertThat(seen.get().holders()).hasSize(1);
        both.readLock().unlock();
    }

    @Test
    void waiterBlocksInSingleStatementUntilGranted() throws Exception {
        PlainPool pool = sandbox.own(new PlainPool(sandbox::connection));
        Hold blocker = sandbox.connect("pessimistic").lock("job").acquire(WAIT);
        CompletableFuture<Hold> waiter =
                sandbox.connect("pessimistic", pool.dataSource()).lock("job").acquireAsync(WAIT);

        waitUntilAsserted(() -> assertThat(sandbox.sql(
                        "SELECT id FROM information_schema.processlist WHERE db = ? AND state = 'User lock' AND time >= 3",
                        sandbox.database))
                .hasSize(1));
        blocker.close();
        waiter.get().close();

        assertThat(pool.statements)
                .filteredOn(text -> text.contains("GET_LOCK"))
                .hasSize(2);
    }

    @Test
    void killedHolderReleasesLockBeforeLeaseExpires() throws Exception {
        ChildProcess holder = sandbox.own(new ChildProcess(sandbox.url() + "&locking=pessimistic&lease=1h"));
        long token = holder.awaitToken();
        LockClient client = sandbox.connect("pessimistic");
        CompletableFuture<Hold> waiter = client.lock("job").acquireAsync(WAIT);
        awaitWaiters(client, "job", 1);

        holder.kill();

        try (Hold hold = waiter.get()) {
            assertThat(hold.token()).isGreaterThan(token);
        }
    }

    @Test
    void killedWaitingWriterDoesNotBlockReaders() throws Exception {
        LockClient client = sandbox.connect("pessimistic");
        try (Hold reader = client.readWriteLock("job").readLock().acquire(WAIT)) {
            ChildProcess writer = sandbox.own(new ChildProcess(sandbox.url() + "&locking=pessimistic&lease=6s"));
            awaitWaiters(client, "job", 1);
            assertThat(client.readWriteLock("job").readLock().tryAcquire()).isEmpty();

            writer.kill();

            client.readWriteLock("job").readLock().acquire(WAIT).close();
        }
    }

    @Test
    void releaseReportsKilledConnection() throws Exception {
        Hold hold = sandbox.connect("pessimistic", "lease=1h").lock("job").acquire(WAIT);
        sandbox.killConnections();

        assertThatThrownBy(hold::close).isInstanceOf(LockLostException.class);
    }

    @Test
    void concurrentTryAcquireOfReadersNeverFails() throws Exception {
        LockClient client = sandbox.connect("pessimistic");
        List<Future<Long>> readers = IntStream.range(0, 4)
                .mapToObj(reader -> Sandbox.start(() -> IntStream.range(0, 25)
                        .mapToObj(i -> client.readWriteLock("job").readLock().tryAcquire())
                        .flatMap(Optional::stream)
                        .peek(Hold::close)
                        .count()))
                .toList();

        for (Future<Long> reader : readers) {
            assertThat(reader.get()).isEqualTo(25);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void waitersLeaveConnectionsForNestedLockOfHolder(boolean byUrl) throws Exception {
        LockClient client = byUrl
                ? sandbox.connect("pessimistic", "pool-size=5")
                : sandbox.connect("pessimistic", sandbox.pool(config -> config.setMaximumPoolSize(5)));
        Hold first = client.lock("first").acquire(WAIT);
        List<CompletableFuture<Void>> waiters = IntStream.range(0, 10)
                .mapToObj(i -> client.fairLock("first").acquireAsync(WAIT).thenAccept(Hold::close))
                .toList();
        awaitWaiters(client, "first", 2);

        try (Hold second = client.lock("second").acquire(WAIT)) {
            assertThat(client.admin().list("", 10)).hasSize(2);
        }
        first.close();

        for (CompletableFuture<Void> waiter : waiters) {
            waiter.get();
        }
    }

    @Test
    void exhaustedPoolErrorNamesSettingAndRenewalsContinue() throws Exception {
        LockClient client = sandbox.connect("pessimistic", "pool-size=3&lease=5s&store-timeout=12s");
        try (Hold one = client.lock("a").acquire(WAIT);
                Hold two = client.lock("b").acquire(WAIT)) {
            // This waits half the store timeout for a connection, which is more than a lease.
            assertThatThrownBy(client.lock("c")::lock)
                    .isInstanceOf(LockUnavailableException.class)
                    .hasMessageContaining("Raise pool-size");
            assertThat(List.of(one, two)).allMatch(Hold::isValid);
        }
        assertThat(tokenOf(client, "c")).isPositive();
    }

    @Test
    void waiterLimitErrorNamesSetting() throws Exception {
        LockClient client = sandbox.connect("pessimistic", "pool-size=3");
        Hold blocker = sandbox.connect("pessimistic").lock("job").acquire(WAIT);
        CompletableFuture<Hold> waiter = client.fairLock("job").acquireAsync(WAIT);
        sandbox.awaitBlockedOnQueueLock();

        assertThatThrownBy(() -> client.fairLock("job").acquire(Duration.ofSeconds(2)))
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining("Raise pool-size");
        blocker.close();
        waiter.get().close();
    }

    @Test
    void connectRejectsUndersizedDataSource() {
        DataSource small = sandbox.pool(config -> config.setMaximumPoolSize(2));

        assertThatThrownBy(() -> JdbcLocks.pessimistic(small)).hasMessageContaining("at least 3 connections");
    }

    @Test
    void revocationIsDeletedAfterClaimEnds() throws Exception {
        LockClient operator = sandbox.connect("pessimistic", "clean-up-after=100ms");
        Hold hold = sandbox.connect("pessimistic", "lease=1h").lock("job").acquire(WAIT);
        String id = operator.admin().inspect("job").holders().get(0).id();

        assertThat(operator.admin().forceRelease("job", id)).isTrue();
        assertThat(operator.admin().forceRelease("job", id)).isFalse();
        tokenOf(operator, "other");
        waitUntilAsserted(
                () -> assertThat(sandbox.sql("SELECT name FROM holdfast_row")).containsExactly("job"));

        assertThatThrownBy(hold::close).isInstanceOf(LockLostException.class);
        waitUntilAsserted(() ->
                assertThat(sandbox.sql("SELECT badge FROM holdfast_revoked")).isEmpty());
    }

    @Test
    void serverIdleTimeoutsDoNotShortenLease() throws Exception {
        DataSource pool = sandbox.pool(config ->
                config.setConnectionInitSql("SET SESSION wait_timeout = 2 /*M! , SESSION idle_transaction_timeout = 2,"
                        + " SESSION idle_write_transaction_timeout = 2 */"));
        try (LockClient client = JdbcLocks.pessimistic(pool, LONG_TIMEOUTS.withLease(Duration.ofHours(1)));
                Hold hold = client.lock("job").acquire(WAIT)) {
            waitUntilAsserted(() -> assertThat(sandbox.sql(
                            "SELECT id FROM information_schema.processlist WHERE db = ? AND time >= 4",
                            sandbox.database))
                    .hasSize(1));
        }
    }

    @Test
    void waiterWithUnresponsiveConnectionCanBeCancelled() throws Exception {
        TcpRelay relay = sandbox.own(TcpRelay.to(sandbox.server.address()));
        AtomicReference<String> url = new AtomicReference<>(sandbox.urlVia(relay));
        DataSource unpooled =
                PlainPool.proxy(DataSource.class, (proxy, method, arguments) -> DriverManager.getConnection(url.get()));
        LockOptions options =
                LockOptions.defaults().withLease(Duration.ofHours(1)).withStoreTimeout(Duration.ofSeconds(6));
        LockClient client = sandbox.own(JdbcLocks.pessimistic(unpooled, options, 5));
        LockClient other = sandbox.connect("pessimistic");
        Hold blocker = other.lock("job").acquire(WAIT);
        CompletableFuture<Hold> waiter = client.lock("job").acquireAsync(WAIT);
        sandbox.awaitBlockedOnQueueLock();

        url.set(sandbox.url());
        relay.dropReplies();
        blocker.close();
        waiter.cancel(false);

        assertThat(tokenOf(other, "job")).isGreaterThan(blocker.token());
    }

    @Test
    void outageIsNotReportedAsPoolExhaustion() throws Exception {
        PlainPool pool = sandbox.own(new PlainPool(sandbox::connection));
        LockOptions options = LockOptions.defaults().withStoreTimeout(Duration.ofSeconds(3));
        LockClient client = sandbox.own(JdbcLocks.pessimistic(pool.dataSource(), options, 3));
        CompletableFuture<Void> outage = new CompletableFuture<>();
        pool.hook = statement -> outage.join();
        List<CompletableFuture<Void>> waiters;
        try {
            waiters = IntStream.range(0, 4)
                    .mapToObj(i -> client.lock("job" + i).acquireAsync(WAIT).thenAccept(Hold::close))
                    .toList();
            waitUntilAsserted(() -> assertThat(pool.lent).hasValueGreaterThanOrEqualTo(2));
            assertThatThrownBy(() -> client.lock("other").acquire(Duration.ofSeconds(2)))
                    .isInstanceOf(LockUnavailableException.class)
                    .hasMessageNotContaining("Raise");
        } finally {
            outage.complete(null);
        }
        for (CompletableFuture<Void> waiter : waiters) {
            waiter.get();
        }
    }

    /** ProxySQL takes a plain number for one of its own sessions, and passes any other expression on. */
    @Test
    void cancellationDoesNotKillByConnectionId() throws Exception {
        PlainPool pool = sandbox.own(new PlainPool(sandbox::connection));
        LockClient client = sandbox.connect("pessimistic", pool.dataSource());
        try (Hold blocker = sandbox.connect("pessimistic").lock("job").acquire(WAIT)) {
            CompletableFuture<Hold> waiter = client.lock("job").acquireAsync(WAIT);
            sandbox.awaitBlockedOnQueueLock();
            waiter.cancel(false);
            awaitWaiters(client, "job", 0);
        }
        assertThat(pool.statements)
                .filteredOn(text -> text.startsWith("KILL"))
                .isNotEmpty()
                .noneMatch(text -> text.matches("KILL (QUERY|CONNECTION) (\\?|\\d+)"));
    }

    @Test
    void replacedConnectionDoesNotGrantClaim() throws Exception {
        Connection second = sandbox.own(sandbox.connection());
        PlainPool pool = sandbox.own(new PlainPool(() -> {
            AtomicReference<Connection> current = new AtomicReference<>(sandbox.connection());
            // As a driver with several hosts does, when it goes back to the first.
            return PlainPool.proxy(Connection.class, (proxy, method, arguments) -> {
                if (method.getName().equals("prepareStatement")
                        && arguments[0].toString().contains("NOWAIT")
                        && !second.isClosed()
                        && !current.get().equals(second)) {
                    current.getAndSet(second).close();
                }
                return PlainPool.forward(current.get(), method, arguments);
            });
        }));
        LockClient client = sandbox.connect("pessimistic", pool.dataSource());
        Sandbox.sql(second, "SET @holdfast_arrival = 1");

        try (Hold hold = client.lock("job").acquire(WAIT)) {
            assertThat(sandbox.connect("pessimistic").lock("job").tryAcquire()).isEmpty();
        }
    }
}
