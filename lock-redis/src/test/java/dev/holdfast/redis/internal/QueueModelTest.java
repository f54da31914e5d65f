package dev.holdfast.redis.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.ClaimInfo;
import dev.holdfast.LockInfo;
import dev.holdfast.LockMode;
import dev.holdfast.fixtures.Ports;
import dev.holdfast.fixtures.RedisServer;
import dev.holdfast.redis.StoreHarness;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.ClaimStatus;
import dev.holdfast.spi.ClaimStatus.State;
import dev.holdfast.spi.LockStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.lifecycle.AfterContainer;
import net.jqwik.api.lifecycle.BeforeContainer;
import redis.clients.jedis.Jedis;

/** Runs random operations on the scripts and on a plain list, and compares the replies and the stored hash. */
class QueueModelTest {
    private static RedisServer server;
    private static StoreHarness harness;
    private static Jedis jedis;

    enum Kind {
        CLAIM,
        TRY,
        DUPLICATE,
        RENEW,
        RELEASE,
        DOWNGRADE,
        EXPIRE
    }

    /** An operation. One that needs an earlier claim selects it by {@code claimOffset}, from the newest. */
    record Step(Kind kind, LockMode mode, int claimOffset, String owner) {}

    @BeforeContainer
    static void start() {
        server = RedisServer.start();
        harness = new StoreHarness(server.url());
        jedis = new Jedis(Ports.HOST, server.port());
    }

    @AfterContainer
    static void stop() {
        jedis.close();
        harness.close();
        server.close();
    }

    @Property(tries = 150)
    void scriptsMatchFifoQueueModel(@ForAll("texts") String name, @ForAll("steps") List<Step> steps)
            throws InterruptedException {
        jedis.flushAll();
        Model model = new Model(name);
        for (Step step : steps) {
            model.apply(step);
            model.assertMatchesStore();
        }
        for (Claim claim : model.sent) {
            model.release(claim);
        }
        assertThat(jedis.exists(model.key)).isFalse();
    }

    @Property(tries = 60)
    void listReturnsExactlyNamesWithPrefix(@ForAll("texts") String prefix, @ForAll("names") Set<String> others) {
        jedis.flushAll();
        Set<String> names = new HashSet<>(others);
        others.forEach(other -> names.addAll(List.of(prefix + other, other + prefix)));
        names.forEach(name -> harness.getStore().claim(harness.newClaim(name, LockMode.SHARED, "test")));

        assertThat(harness.getStore().list(prefix, 100))
                .extracting(LockInfo::name)
                .containsExactlyInAnyOrderElementsOf(
                        names.stream().filter(name -> name.startsWith(prefix)).toList());
    }

    /** Frozen like the keys: these records are what an earlier release may have left. */
    @Example
    void scriptsReadVersionOneRecords() {
        jedis.flushAll();
        jedis.hset(
                new RedisLayout("").getBucket("a").getLockKey("a"),
                Map.of(
                        "head", "x-1 9000000000000000 X 1234567890123456 1000000 . y-1 web 1",
                        "claim:y-1", "y-1 9000000000000000 S . 1000000 x-1 . web 2",
                        "tail", "y-1",
                        "waiter", "y-1"));
        Claim holder = Claim.of("x-1", "a", LockMode.EXCLUSIVE, harness.lease(), "web 1");
        assertThat(harness.getStore().renew(List.of(holder)).get(0).token()).isEqualTo(1234567890123456L);
        assertThat(harness.getStore().release("a", "x-1")).isTrue();
        assertThat(describe(harness.getStore().inspect("a").holders())).containsExactly("y-1 SHARED web 2");
    }

    @Provide
    Arbitrary<String> texts() {
        return RedisLayoutTest.newSpecialCharacterTexts();
    }

    @Provide
    Arbitrary<Set<String>> names() {
        return texts().set().ofMinSize(1).ofMaxSize(5);
    }

    @Provide
    Arbitrary<List<Step>> steps() {
        Arbitrary<Kind> kinds = Arbitraries.oneOf(Arbitraries.of(Kind.class), Arbitraries.of(Kind.CLAIM, Kind.RELEASE));
        return Combinators.combine(
                        kinds,
                        Arbitraries.of(LockMode.class),
                        Arbitraries.integers().between(0, 5),
                        texts())
                .as(Step::new)
                .list()
                .ofMinSize(5)
                .ofMaxSize(40);
    }

    private static List<String> describe(List<ClaimInfo> claims) {
        return claims.stream()
                .map(claim -> claim.id() + " " + claim.mode() + " " + claim.clientName())
                .toList();
    }

    private static final class Model {
        private final LockStore store = harness.getStore();
        private final String name;
        private final byte[] key;
        private final List<Claim> sent = new ArrayList<>();
        private final List<Claim> queue = new ArrayList<>();
        private final Set<Claim> shared = new HashSet<>();
        private final List<Claim> granted = new ArrayList<>();
        private final Map<Claim, Long> tokens = new HashMap<>();

        Model(String name) {
            this.name = name;
            key = new RedisLayout("").getBucket(name).getLockKey(name).getBytes(UTF_8);
        }

        void apply(Step step) throws InterruptedException {
            if (step.kind == Kind.CLAIM || step.kind == Kind.TRY || sent.isEmpty()) {
                Claim claim = harness.newClaim(name, step.mode, step.owner);
                claim(step.kind == Kind.TRY ? claim.withoutWaiting() : claim);
                return;
            }
            Claim claim = sent.get(sent.size() - 1 - step.claimOffset % sent.size());
            switch (step.kind) {
                case RELEASE -> release(claim);
                case DOWNGRADE -> downgrade(claim);
                case EXPIRE -> expire(claim);
                default -> {
                    boolean resend = step.kind == Kind.DUPLICATE && queue.contains(claim);
                    advance();
                    assertStatus(
                            claim,
                            resend
                                    ? store.claim(claim)
                                    : store.renew(List.of(claim)).get(0),
                            State.GONE);
                }
            }
        }

        private void claim(Claim claim) {
            sent.add(claim);
            queue.add(claim);
            if (claim.mode() == LockMode.SHARED) {
                shared.add(claim);
            }
            advance();
            if (!claim.mayWait() && !granted.contains(claim)) {
                queue.remove(claim);
            }
            assertStatus(claim, store.claim(claim), State.BUSY);
        }

        void release(Claim claim) {
            assertThat(store.release(name, claim.id())).isEqualTo(queue.remove(claim));
            advance();
        }

        private void downgrade(Claim claim) {
            store.downgrade(claim);
            if (granted.contains(claim)) {
                shared.add(claim);
            }
            advance();
        }

        /** Nothing is granted until the next operation notices. */
        private void expire(Claim claim) throws InterruptedException {
            store.renew(List.of(Claim.of(claim.id(), name, claim.mode(), Duration.ofMillis(1), "test")));
            advance();
            Thread.sleep(4);
            queue.remove(claim);
        }

        private void advance() {
            for (int i = 0; i < queue.size() && (i == 0 || shared.containsAll(queue.subList(0, i + 1))); i++) {
                if (!granted.contains(queue.get(i))) {
                    granted.add(queue.get(i));
                }
            }
        }

        private void assertStatus(Claim claim, ClaimStatus status, State ifAbsent) {
            State ifPresent = granted.contains(claim) ? State.HELD : State.WAITING;
            assertThat(status.state()).isEqualTo(queue.contains(claim) ? ifPresent : ifAbsent);
            if (status.state() == State.HELD) {
                assertThat(tokens.computeIfAbsent(claim, first -> status.token()))
                        .isEqualTo(status.token());
                assertThat(granted.stream()
                                .filter(tokens::containsKey)
                                .map(tokens::get)
                                .toList())
                        .isSorted()
                        .doesNotHaveDuplicates();
            }
        }

        void assertMatchesStore() {
            LockInfo lock = store.inspect(name);
            assertThat(describe(lock.holders())).isEqualTo(describeExpected(true));
            assertThat(describe(lock.waiters())).isEqualTo(describeExpected(false));
            assertThat(jedis.pttl(key)).as("a key always expires").isNotEqualTo(-1);
            Map<String, String> fields = new HashMap<>(jedis.hgetAll(new String(key, UTF_8)));
            if (!fields.isEmpty()) {
                assertLinked(fields);
            }
        }

        /** Walks the list, which must account for every field. */
        private static void assertLinked(Map<String, String> fields) {
            String previous = ".";
            String firstWaiter = ".";
            for (String field = "head"; !field.equals("claim:."); ) {
                String[] record = fields.remove(field).split(" ", 8);
                assertThat(record[5]).isEqualTo(previous);
                if (firstWaiter.equals(".") && record[3].equals(".")) {
                    firstWaiter = record[0];
                }
                previous = record[0];
                field = "claim:" + record[6];
            }
            assertThat(fields).isIn(Map.of(), Map.of("tail", previous, "waiter", firstWaiter));
        }

        private List<String> describeExpected(boolean holding) {
            return queue.stream()
                    .filter(claim -> granted.contains(claim) == holding)
                    .map(claim ->
                            claim.id() + (shared.contains(claim) ? " SHARED " : " EXCLUSIVE ") + claim.clientName())
                    .toList();
        }
    }
}
