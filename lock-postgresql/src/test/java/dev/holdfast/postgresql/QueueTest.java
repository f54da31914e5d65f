package dev.holdfast.postgresql;

import static dev.holdfast.postgresql.Sandbox.await;
import static dev.holdfast.postgresql.Sandbox.claim;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.ClaimInfo;
import dev.holdfast.LockMode;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.LockProvider;
import dev.holdfast.spi.LockStore;
import dev.holdfast.spi.ReleaseStatus;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.ServiceLoader;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The queue's routines, through the SPI. */
class QueueTest {
    @AutoClose
    private final Sandbox sandbox = new Sandbox();

    private final LockStore store = sandbox.store(sandbox.url(), new TestContext("a"));

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void randomBatchesMatchMemoryStore(long seed) throws SQLException {
        LockStore model = sandbox.own(ServiceLoader.load(LockProvider.class).stream()
                .map(ServiceLoader.Provider::get)
                .filter(provider -> provider.accepts("memory:"))
                .findFirst()
                .orElseThrow()
                .open("memory:" + sandbox.database, new TestContext("a")));
        Random random = new Random(seed);
        List<Claim> made = new ArrayList<>();
        Map<String, Long> tokens = new LinkedHashMap<>();
        for (int step = 0; step < 250; step++) {
            List<Claim> recent = new ArrayList<>(made.subList(Math.max(made.size() - 12, 0), made.size()));
            Collections.shuffle(recent, random);
            List<Claim> some = recent.subList(0, Math.min(1 + random.nextInt(6), recent.size()));
            switch (some.isEmpty() ? 0 : random.nextInt(7)) {
                case 0, 1 -> {
                    // What drops out of the recent ones would never be released.
                    for (Claim old : made.subList(0, Math.max(made.size() - 12, 0))) {
                        assertThat(store.release(old.name(), old.id())).isEqualTo(model.release(old.name(), old.id()));
                    }
                    made.retainAll(recent);
                    List<Claim> claims = newClaims(random, step);
                    made.addAll(claims);
                    assertAlike(claims, store.claimAll(claims), model.claimAll(claims), tokens);
                }
                case 2 -> assertAlike(some, store.renew(some), model.renew(some), tokens);
                case 3 -> {
                    if (model.renew(some).get(0).token() > 0) {
                        store.downgrade(some.get(0));
                        model.downgrade(some.get(0));
                    }
                }
                case 4 -> {
                    Claim dead = some.get(0);
                    for (String table : List.of("lock", "queue")) {
                        sandbox.sql(
                                "UPDATE holdfast.%s SET expires = now() WHERE id = '%s'".formatted(table, dead.id()));
                    }
                    assertThat(store.release(dead.name(), dead.id())).isFalse();
                    model.release(dead.name(), dead.id());
                }
                default ->
                    assertThat(store.releaseAll(some))
                            .map(ReleaseStatus::wasAbsent)
                            .isEqualTo(model.releaseAll(some).stream()
                                    .map(ReleaseStatus::wasAbsent)
                                    .toList());
            }
            assertThat(queues(store)).as("step %d", step).isEqualTo(queues(model));
        }
    }

    private static List<Claim> newClaims(Random random, int step) {
        List<Claim> claims = new ArrayList<>();
        for (int i = random.nextInt(4); i >= 0; i--) {
            LockMode mode = random.nextBoolean() ? LockMode.SHARED : LockMode.EXCLUSIVE;
            Claim claim = Claim.of("a-" + step + "-" + i, "n" + random.nextInt(3), mode, Duration.ofHours(1), "a");
            claims.add(random.nextInt(4) == 0 ? claim.withoutWaiting() : claim);
        }
        return claims;
    }

    /** A claim keeps its token, and no other claim of its name has that one. */
    private static void assertAlike(
            List<Claim> claims, List<ClaimStatus> answers, List<ClaimStatus> expected, Map<String, Long> tokens) {
        assertThat(answers)
                .map(ClaimStatus::state)
                .isEqualTo(expected.stream().map(ClaimStatus::state).toList());
        for (int i = 0; i < claims.size(); i++) {
            long token = answers.get(i).token();
            String name = claims.get(i).name();
            if (token > 0) {
                assertThat(tokens.computeIfAbsent(name + claims.get(i).id(), _ -> token))
                        .isEqualTo(token);
                assertThat(tokens.entrySet())
                        .filteredOn(each -> each.getKey().startsWith(name) && each.getValue() == token)
                        .hasSize(1);
            }
        }
    }

    private static List<String> queues(LockStore of) {
        return of.list("", 10).stream()
                .map(lock -> lock.name() + describe(lock.holders()) + describe(lock.waiters()))
                .sorted()
                .toList();
    }

    private static List<String> describe(List<ClaimInfo> claims) {
        return claims.stream().map(claim -> claim.id() + " " + claim.mode()).toList();
    }

    @Test
    void claimIsGrantedWhenPredecessorInBatchExpiresOnArrival() {
        store.claim(Claim.of("a-1", "job", LockMode.EXCLUSIVE, Duration.ofMillis(1), "a"));
        await().until(() -> store.inspect("job").holders().isEmpty());
        List<ClaimStatus> answers = store.claimAll(List.of(
                Claim.of("a-2", "job", LockMode.EXCLUSIVE, Duration.ZERO, "a").withoutWaiting(), claim("a-3", "job")));

        assertThat(answers.get(1).state()).isEqualTo(ClaimStatus.State.HELD);
        assertThat(store.claim(claim("a-4", "job")).state()).isEqualTo(ClaimStatus.State.WAITING);
    }

    @Test
    void sweepKeepsOnlyLiveRowsInAllNamespaces() throws Exception {
        LockStore gone = sandbox.store(sandbox.url(), new TestContext("gone").withNamespace("forgotten"));
        Duration moment = Duration.ofMillis(1);
        for (int batch = 0; batch < 3; batch++) {
            int first = batch * 500;
            gone.claimAll(IntStream.range(first, first + 500)
                    .mapToObj(i -> Claim.of("gone-" + i, "once " + i / 2 * 2 + i % 3, LockMode.SHARED, moment, "gone"))
                    .toList());
        }
        sandbox.sql("INSERT INTO holdfast.mark SELECT 'x', int4send(i), 1, now() FROM generate_series(1, 1100) AS i");
        gone.marks().orElseThrow().raise("kept", 7, Duration.ofHours(1));
        store.claim(claim("a-1", "held"));
        store.claim(Claim.of("a-2", "held", LockMode.EXCLUSIVE, moment, "a dead waiter"));

        sandbox.store(sandbox.url() + "&clean-up-after=100ms", new TestContext("sweeping"));

        await().until(() ->
                sandbox.count("holdfast.lock") + sandbox.count("holdfast.queue") + sandbox.count("holdfast.mark") == 3);
        assertThat(sandbox.sql("SELECT id FROM holdfast.claim")).containsExactly("a-1");
        assertThat(gone.marks().orElseThrow().read("kept").value()).isEqualTo(7);
    }

    @Test
    void tokensIncreaseAcrossSweepAfterClockStepsBack() throws SQLException {
        long before =
                store.claim(claim("a-1", "job")).token() + Duration.ofHours(1).toNanos() / 1000;
        store.release("job", "a-1");
        sandbox.sql("UPDATE holdfast.lock SET token = " + before);
        try (LockStore sweeping = sandbox.store(sandbox.url() + "&clean-up-after=100ms", new TestContext("sweeping"))) {
            await().until(() -> sandbox.count("holdfast.lock") == 0);
        }

        Claim first = claim("a-2", "job");
        Claim second = claim("a-3", "job");
        long after = store.claimAll(List.of(first, second)).get(0).token();
        assertThat(after).isGreaterThan(before);
        assertThat(store.renew(List.of(first)).get(0).token()).isEqualTo(after);
        store.release("job", first.id());
        assertThat(store.renew(List.of(second)).get(0).token()).isGreaterThan(after);
    }
}
