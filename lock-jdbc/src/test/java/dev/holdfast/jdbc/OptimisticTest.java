package dev.holdfast.jdbc;

import static dev.holdfast.fixtures.TestOptions.LONG_TIMEOUTS;
import static dev.holdfast.fixtures.Waits.waitUntilAsserted;
import static dev.holdfast.jdbc.Sandbox.WAIT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.ClaimInfo;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockMode;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.Locks;
import dev.holdfast.jdbc.internal.MySqlProvider;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.ReleaseStatus;
import dev.holdfast.spi.StoreContext;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OptimisticTest {
    @AutoClose
    private final Sandbox sandbox = new Sandbox();

    private final PlainPool pool = sandbox.own(new PlainPool(sandbox::connection));

    @Test
    void uncontendedClaimAndReleaseUseOneStatementEach() throws Exception {
        LockClient client = sandbox.connect("optimistic", pool.dataSource());
        for (String row : List.of("new", "used")) {
            pool.statements.clear();
            try (Hold hold = client.lock("job").acquire(WAIT)) {
                assertThat(pool.lockStatements()).as(row).hasSize(1);
                waitUntilAsserted(() -> assertThat(pool.lent).hasValue(0));
                assertThat(sandbox.sql("SELECT name FROM holdfast_lock FOR UPDATE NOWAIT"))
                        .containsExactly("job");
            }
            assertThat(pool.lockStatements()).as(row).hasSize(2);
        }
    }

    @Test
    void claimReturnsToSingleStatementPathAfterContention() throws Exception {
        LockStore store = store();
        for (String operator : List.of("DO 0", "DELETE FROM holdfast_lock WHERE namespace = '' AND name = 'job'")) {
            long earlier = store.claim(claim("first", "job")).token();
            assertThat(store.claim(claim("second", "job")).state()).isEqualTo(ClaimStatus.State.WAITING);
            store.release("job", "second");
            store.release("job", "first");
            sandbox.sql(operator);

            assertThat(store.claim(claim("third", "job")).token()).isGreaterThan(earlier);
            assertThat(store.release("job", "third")).isTrue();

            pool.statements.clear();
            store.claim(claim("fourth", "job"));
            assertThat(pool.lockStatements()).hasSize(1);
            store.release("job", "fourth");
        }
    }

    @Test
    void holdSurvivesLossOfConnections() throws Exception {
        LockClient client = sandbox.connect("optimistic");
        try (Hold hold = client.lock("job").acquire(WAIT)) {
            sandbox.killConnections();
            assertThat(client.admin().inspect("job").holders()).hasSize(1);
            sandbox.killConnections();
        }
        assertThat(client.admin().inspect("job").holders()).isEmpty();
    }

    @Test
    void deadlockIsRetried() throws Exception {
        LockStore store = store();
        store.claim(claim("first", "job"));
        store.release("job", "first");
        Connection operator = sandbox.own(sandbox.connection());
        operator.setAutoCommit(false);
        // The server rolls back the transaction that has done less.
        Sandbox.sql(operator, "INSERT INTO holdfast_lock VALUES ('', 'x', 1, 0, ''), ('', 'y', 1, 0, '')");
        Sandbox.sql(operator, "SELECT name FROM holdfast_lock WHERE namespace = '' AND name = 'job' FOR UPDATE");

        Future<ClaimStatus> answer = Sandbox.start(() -> store.claim(claim("second", "job")));
        waitUntilAsserted(
                () -> assertThatThrownBy(() -> sandbox.sql("SELECT 1 FROM holdfast_namespace FOR UPDATE NOWAIT"))
                        .isInstanceOf(SQLException.class));
        pool.statements.clear();
        Sandbox.sql(operator, "UPDATE holdfast_namespace SET token_floor = 1");
        operator.commit();

        assertThat(answer.get().state()).isEqualTo(ClaimStatus.State.HELD);
        assertThat(pool.lockStatements()).singleElement().asString().startsWith("INSERT");
    }

    @Test
    void pollDelayHasJitterAndIsShorterAtQueueHead() throws Exception {
        LockStore store = store();
        List<Claim> claims =
                IntStream.range(0, 21).mapToObj(i -> claim("id" + i, "job")).toList();
        claims.forEach(store::claim);
        pool.statements.clear();

        List<Duration> delays = store.renew(claims.subList(1, 21)).stream()
                .map(answer -> answer.askAgainIn().orElseThrow())
                .toList();

        assertThat(delays.get(19)).isGreaterThan(delays.get(0).multipliedBy(10));
        assertThat(IntStream.range(0, 20)
                        .mapToObj(i -> delays.get(i).dividedBy(i + 1))
                        .distinct())
                .hasSizeGreaterThan(5);
        assertThat(pool.lockStatements()).singleElement().asString().startsWith("SELECT");
    }

    @Test
    void renewalBatchUsesThreeStatements() throws Exception {
        LockStore store = store();
        List<Claim> claims = IntStream.range(0, 500)
                .mapToObj(i -> claim("id" + i, "name" + i % 400))
                .toList();
        claims.forEach(store::claim);
        pool.statements.clear();

        List<Claim> longer =
                claims.stream().map(OptimisticTest::withLongerLease).toList();
        List<ClaimStatus> answers = store.renew(longer);

        assertThat(pool.lockStatements()).hasSize(3);
        assertThat(answers.subList(0, 400)).allMatch(answer -> answer.state() == ClaimStatus.State.HELD);
        assertThat(answers.subList(400, 500)).allMatch(answer -> answer.state() == ClaimStatus.State.WAITING);
        assertThat(store.renew(claims)).allMatch(answer -> answer.validFor().toMinutes() > 60);
    }

    /** The rows are given one version, so that only their names tell them apart. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "useServerPrepStmts=false",
                "useServerPrepStmts=true",
                "useServerPrepStmts=true&characterEncoding=GBK"
            })
    void renewalBatchDistinguishesSimilarNames(String driverOptions) throws Exception {
        LockStore store = store(sandbox.pool(config -> config.setJdbcUrl(sandbox.url() + "&" + driverOptions)));
        List<String> names = List.of("a", "A", "a ", "á", "1", "01", "锁", "鎖", "🔒", "🔓");
        List<Claim> claims = names.stream()
                .map(name -> claim("id" + names.indexOf(name), name))
                .toList();
        claims.forEach(store::claim);
        sandbox.sql("UPDATE holdfast_lock SET version = 1");

        store.renew(claims.stream().map(OptimisticTest::withLongerLease).toList());

        assertThat(store.renew(claims))
                .allMatch(answer -> answer.state() == ClaimStatus.State.HELD
                        && answer.validFor().toMinutes() > 60);
    }

    @Test
    void renewalSucceedsWhenRowChangesBeforeEveryWrite() throws Exception {
        LockStore store = store();
        store.claim(Claim.of("dead", "job", LockMode.EXCLUSIVE, Duration.ofSeconds(1), "test"));
        Claim live = claim("live", "job");
        store.claim(live);
        waitUntilAsserted(() -> assertThat(store.inspect("job").waiters()).isEmpty());
        pool.hook = statement -> sandbox.sql("UPDATE holdfast_lock SET version = version + 1");

        ClaimStatus answer = store.renew(List.of(withLongerLease(live))).get(0);

        assertThat(answer.state()).isEqualTo(ClaimStatus.State.HELD);
        assertThat(answer.validFor()).isGreaterThan(Duration.ofHours(1));
        assertThat(sandbox.sql("SELECT queue FROM holdfast_lock").get(0)).doesNotContain("dead");
    }

    /** The statement is first prepared for short queues, and the server must not keep their size. */
    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void preparedRenewalDoesNotTruncateLongQueue(int names) throws Exception {
        LockStore store = store(sandbox.pool(config -> {
            config.setJdbcUrl(
                    sandbox.url() + "&useServerPrepStmts=true&cachePrepStmts=true&prepStmtCacheSqlLimit=2048");
            config.setMaximumPoolSize(1);
        }));
        List<Claim> claims =
                IntStream.range(0, names).mapToObj(i -> claim("id", "job" + i)).toList();
        claims.forEach(store::claim);
        store.renew(claims.stream().map(OptimisticTest::withLongerLease).toList());
        sandbox.sql("UPDATE holdfast_lock SET queue = CONCAT(queue, REPEAT(REPLACE(queue, '[id', '[other'), 1899))");

        List<Claim> due = claims.stream()
                .map(claim -> Claim.of("id", claim.name(), claim.mode(), Duration.ofHours(4), "test"))
                .toList();
        assertThat(store.renew(due)).allMatch(status -> status.validFor().toHours() >= 3);
        assertThat(claims)
                .allSatisfy(claim ->
                        assertThat(store.inspect(claim.name()).waiters()).hasSize(1899));
    }

    @Test
    void claimFailsBeyond2000ClaimsPerName() throws Exception {
        LockStore store = store();
        store.claim(claim("id", "job"));
        String entry = sandbox.sql("SELECT queue FROM holdfast_lock").get(0);
        StringBuilder others = new StringBuilder();
        IntStream.range(0, 1998).forEach(i -> others.append(entry.replace("[id", "[id" + i)));
        sandbox.sql("UPDATE holdfast_lock SET queue = CONCAT(queue, ?)", others.toString());

        Claim last = claim("last", "job");
        assertThat(store.claim(last).state()).isEqualTo(ClaimStatus.State.WAITING);
        assertThat(store.renew(List.of(withLongerLease(last))).get(0).validFor())
                .isGreaterThan(Duration.ofHours(1));
        LockClient client = sandbox.connect("optimistic");
        assertThatThrownBy(client.lock("job")::lock)
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining("already has 2000 claims");
        assertThat(client.admin().inspect("job").waiters()).hasSize(1999);
    }

    @Test
    void lateRenewalDoesNotReviveReleasedExpiredClaim() throws Exception {
        LockStore store = store();
        Claim claim = Claim.of("slow", "job", LockMode.EXCLUSIVE, Duration.ofSeconds(3), "test");
        store.claim(claim);
        pool.hook = statement -> {
            if (statement.contains("queue = ELT(")) {
                pool.hook = later -> {};
                waitUntilAsserted(
                        () -> assertThat(store.inspect("job").holders()).isEmpty());
                store.release("job", "slow");
            }
        };

        assertThat(store.renew(List.of(withLongerLease(claim))).get(0).state()).isEqualTo(ClaimStatus.State.GONE);
        assertThat(store.inspect("job").holders()).isEmpty();
    }

    @Test
    void cleanUpKeepsRowClaimedConcurrentlyBySlowStatement() throws Exception {
        sandbox.connect("optimistic", "clean-up-after=100ms");
        Connection other = sandbox.own(sandbox.connection());
        other.setAutoCommit(false);
        // This stops the sweep between finding its rows and deleting them.
        Sandbox.sql(other, "SELECT 1 FROM holdfast_namespace FOR UPDATE");
        sandbox.sql("INSERT INTO holdfast_lock VALUES ('', 'taken', 1, 0, ''), ('', 'idle', 3, 0, '')");
        sandbox.awaitStatement("UPDATE holdfast_namespace");

        Sandbox.sql(other, "UPDATE holdfast_lock SET version = 2, expires_at = ? WHERE name = 'taken'", Long.MAX_VALUE);
        other.commit();

        waitUntilAsserted(
                () -> assertThat(sandbox.sql("SELECT name FROM holdfast_lock")).containsExactly("taken"));
    }

    /** Rows that were written five minutes in the future are what a clock that has gone back leaves. */
    @Test
    void pollDelayGrowsOnIdleRowAfterClockStepsBack() throws Exception {
        LockStore store = store();
        store.claim(claim("holder", "job"));
        sandbox.sql("UPDATE holdfast_lock SET version = version + 300000000");
        Claim waiter = claim("waiter", "job");
        store.claim(waiter);

        waitUntilAsserted(() -> assertThat(
                        store.renew(List.of(waiter)).get(0).askAgainIn().orElseThrow())
                .isGreaterThan(Duration.ofMillis(50)));
        assertThat(store.warnings()).anyMatch(warning -> warning.contains("clock has gone back"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"TRANSACTION_READ_COMMITTED", "TRANSACTION_REPEATABLE_READ"})
    void lockedRowDoesNotFailRenewalOfOtherNames(String isolation) throws Exception {
        LockStore store = store(sandbox.pool(config -> config.setTransactionIsolation(isolation)));
        List<Claim> claims = IntStream.range(0, 50)
                .mapToObj(i -> claim("id" + i, "name" + i))
                .toList();
        claims.forEach(store::claim);
        Connection operator = sandbox.own(sandbox.connection());
        operator.setAutoCommit(false);
        Sandbox.sql(operator, "DELETE FROM holdfast_lock WHERE namespace = '' AND name = 'name25'");

        List<ClaimStatus> answers = new ArrayList<>(
                store.renew(claims.stream().map(OptimisticTest::withLongerLease).toList()));

        assertThat(answers.remove(25).failure().orElseThrow()).hasMessageContaining("open transaction");
        assertThat(answers).allMatch(answer -> answer.validFor().toMinutes() > 60);
    }

    @Test
    void batchOnExistingRowsUsesOneReadAndOneWrite() throws Exception {
        LockStore store = store();
        List<Claim> claims = IntStream.range(0, 500)
                .mapToObj(i -> claim("id" + i, "name" + i % 400))
                .toList();
        long earlier = 0;
        for (boolean known : List.of(false, true)) {
            pool.statements.clear();
            List<ClaimStatus> answers = store.claimAll(claims);
            assertThat(answers.subList(0, 400)).allMatch(answer -> answer.state() == ClaimStatus.State.HELD);
            assertThat(answers.subList(400, 500)).allMatch(answer -> answer.state() == ClaimStatus.State.WAITING);
            assertThat(answers.get(0).token()).isGreaterThan(earlier);
            earlier = answers.get(0).token();

            assertThat(store.releaseAll(claims)).noneMatch(ReleaseStatus::wasAbsent);
            assertThat(pool.lockStatements()).hasSize(known ? 4 : 9);
        }
        assertThat(store.releaseAll(claims)).allMatch(ReleaseStatus::wasAbsent);
        assertThat(store.list("", 10)).isEmpty();
    }

    /** The clock is behind the rows, so that only the version keeps tokens apart. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void batchMatchesSingleClaimsAndTokensIncrease(boolean rowsKeepChanging) throws Exception {
        LockStore store = store();
        store.claimAll(List.of(claim("first", "a"), claim("other", "b")));
        store.release("a", "first");
        sandbox.sql("UPDATE holdfast_lock SET version = version + 300000000");
        if (rowsKeepChanging) {
            pool.hook = statement -> {
                if (statement.contains("queue = ELT(")) {
                    sandbox.sql("UPDATE holdfast_lock SET version = version + 1");
                }
            };
        }
        Claim reader = Claim.of("r1", "a", LockMode.SHARED, Duration.ofHours(1), "test");
        List<Claim> claims = new ArrayList<>(List.of(
                reader,
                Claim.of("r2", "a", LockMode.SHARED, reader.lease(), "test").withoutWaiting(),
                claim("w1", "a").withoutWaiting(),
                claim("w2", "a"),
                Claim.of("r3", "a", LockMode.SHARED, reader.lease(), "test").withoutWaiting()));
        IntStream.range(0, 120).forEach(i -> claims.add(claim("id" + i, "b")));

        List<String> states = store.claimAll(claims).stream()
                .map(answer -> answer.state().name())
                .toList();

        assertThat(states.subList(0, 5)).containsExactly("HELD", "HELD", "BUSY", "WAITING", "BUSY");
        assertThat(states.subList(5, 125)).containsOnly("WAITING");
        store.claim(claim("last", "b"));
        assertThat(Stream.of(sandbox.sql("SELECT queue FROM holdfast_lock WHERE name = 'b'")
                                .get(0)
                                .split("]"))
                        .map(entry -> Long.valueOf(entry.split(" ", -1)[3]))
                        .toList())
                .hasSize(122)
                .isSorted()
                .doesNotHaveDuplicates();
        store.releaseAll(claims);
        assertThat(store.list("", 10))
                .singleElement()
                .satisfies(lock ->
                        assertThat(lock.waiters()).extracting(ClaimInfo::id).containsExactly("last"));
    }

    @Test
    void lockedRowFailsOnlyItsOwnClaimsInBatch() throws Exception {
        LockStore store = store();
        List<Claim> held = List.of(claim("a1", "a"), claim("b1", "b"), claim("c1", "c"));
        store.claimAll(held);
        Connection operator = sandbox.own(sandbox.connection());
        operator.setAutoCommit(false);
        Sandbox.sql(operator, "DELETE FROM holdfast_lock WHERE namespace = '' AND name = 'b'");

        assertThat(store.releaseAll(held))
                .extracting(answer -> answer.failure().isPresent())
                .containsExactly(false, true, false);
        assertThat(store.claimAll(List.of(claim("a2", "a"), claim("b2", "b"), claim("d2", "d"))))
                .extracting(answer -> answer.state().name())
                .containsExactly("HELD", "FAILED", "HELD");
    }

    @Test
    void lostBatchResponseFailsClaimsButReportsNoReleaseAsLost() throws Exception {
        AtomicBoolean loseReply = new AtomicBoolean();
        LockStore store = store(sandbox.own(new PlainPool(() -> {
                    Connection real = sandbox.connection();
                    return PlainPool.proxy(Connection.class, (connection, method, arguments) -> {
                        Object made = PlainPool.forward(real, method, arguments);
                        return !(made instanceof PreparedStatement)
                                ? made
                                : PlainPool.proxy(PreparedStatement.class, (statement, call, values) -> {
                                    Object result = PlainPool.forward(made, call, values);
                                    if (call.getName().equals("executeUpdate") && loseReply.getAndSet(false)) {
                                        throw new SQLException("The reply was lost", "08S01");
                                    }
                                    return result;
                                });
                    });
                }))
                .dataSource());
        store.claimAll(List.of(claim("a1", "a"), claim("b1", "b")));
        List<Claim> claims = List.of(claim("a2", "a"), claim("b2", "b"));

        loseReply.set(true);
        assertThat(store.claimAll(claims))
                .allMatch(answer -> answer.failure().orElseThrow().mayHaveTakenEffect());
        assertThat(store.inspect("a").waiters()).hasSize(1);

        loseReply.set(true);
        assertThat(store.releaseAll(claims)).allMatch(answer -> answer.failure().isEmpty() && !answer.wasAbsent());
        assertThat(store.inspect("a").waiters()).isEmpty();
    }

    @Test
    void releaseWakesNextWaiterOfSameClient() throws Exception {
        List<String> pushes = new ArrayList<>();
        AtomicReference<LockStore> opened = new AtomicReference<>();
        sandbox.own(Locks.connect(
                context -> {
                    opened.set(MySqlProvider.newOptimisticFactory(pool.dataSource())
                            .open(PlainPool.proxy(StoreContext.class, (proxy, method, arguments) -> {
                                if (method.getReturnType() == void.class) {
                                    pushes.add(method.getName() + " " + arguments[0]);
                                }
                                return method.getName().equals("clientId")
                                        ? "own"
                                        : PlainPool.forward(context, method, arguments);
                            })));
                    return opened.get();
                },
                LONG_TIMEOUTS));
        LockStore store = opened.get();
        List<Claim> claims =
                IntStream.range(0, 4).mapToObj(i -> claim("own-" + i, "job")).toList();
        claims.forEach(store::claim);

        store.release("job", "own-0");
        store.releaseAll(claims.subList(1, 3));

        assertThat(pushes).containsExactly("renewNow own-1", "granted own-3");
    }

    private LockStore store() {
        return store(pool.dataSource());
    }

    private LockStore store(DataSource source) {
        AtomicReference<LockStore> store = new AtomicReference<>();
        sandbox.own(Locks.connect(
                context -> {
                    store.set(MySqlProvider.newOptimisticFactory(source).open(context));
                    return store.get();
                },
                LONG_TIMEOUTS));
        return store.get();
    }

    private static Claim claim(String id, String name) {
        return Claim.of(id, name, LockMode.EXCLUSIVE, Duration.ofHours(1), "test");
    }

    /** Makes a claim due for renewal without a wait. */
    private static Claim withLongerLease(Claim claim) {
        return Claim.of(claim.id(), claim.name(), claim.mode(), Duration.ofHours(2), claim.clientName());
    }
}
