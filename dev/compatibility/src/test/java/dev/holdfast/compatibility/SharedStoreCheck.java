package dev.holdfast.compatibility;

import static dev.holdfast.fixtures.Waits.TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.holdfast.compatibility.RemoteClient.Attempt;
import dev.holdfast.compatibility.RemoteClient.Election;
import dev.holdfast.compatibility.RemoteClient.Kind;
import dev.holdfast.compatibility.RemoteClient.ListedClaim;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Runs a release and the current code on one store, each in a child JVM.
 *
 * <p>There are two scenarios for each release and backend, so that each version creates the store's layout once.
 * Within a scenario, each test gives both versions both roles. Scenarios share the servers and the JVMs, but each one
 * has an empty store and new clients.
 */
@ParameterizedClass(name = "{0}")
@MethodSource("listScenarios")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class SharedStoreCheck {
    private static final Duration LEASE = Duration.ofMinutes(1);
    private static final Duration SHORT_LEASE = Duration.ofSeconds(3);
    /** The N of {@code move:N:} and {@code shift:N:}. */
    private static final long TOKEN_OFFSET = 1L << 50;

    private static final String SPECIAL_NAMESPACE = "Shop/é:{1}%";
    private static final List<String> SPECIAL_NAMES = List.of(
            "Orders:42",
            "a/b",
            "..",
            "{a}",
            "a%2F",
            "a*[b]_\\",
            "'; --",
            "trailing ",
            "é锁🔒",
            "line\nbreak",
            "é".repeat(256));

    @AutoClose
    private static final Servers SERVERS = new Servers();

    private static final Map<Build, ClientJvm> JVMS = new HashMap<>();

    @TempDir
    static Path classDirectory;

    private static String url;
    private static RemoteClient creator;
    private static RemoteClient joiner;

    @Parameter
    Scenario scenario;

    /** {@code creator} connects to an empty store and uses it before {@code joiner} connects. */
    record Scenario(Backend backend, Build creator, Build joiner) {
        boolean hasCoordination() {
            return creator.hasCoordination() && joiner.hasCoordination();
        }

        @Override
        public String toString() {
            return backend + " created by " + creator + ", joined by " + joiner;
        }
    }

    static Stream<Scenario> listScenarios() {
        return Build.getReleases().stream()
                .flatMap(release -> Backend.getSelected().stream()
                        .filter(backend -> release.listArtifacts().contains(backend.artifact))
                        .flatMap(backend -> Stream.of(
                                new Scenario(backend, release, Build.getCurrent()),
                                new Scenario(backend, Build.getCurrent(), release))));
    }

    /** Compiles {@code client/VERSION} against that release, so that the tests also check binary compatibility. */
    @BeforeAll
    static void compileClientProgram() throws IOException {
        for (Build release : Build.getReleases()) {
            Path sourceDirectory = Path.of("client", release.version());
            if (Files.exists(sourceDirectory)) {
                Javac.compile(sourceDirectory, release.getBackendsClassPath(), classDirectory);
            }
        }
    }

    @BeforeParameterizedClassInvocation
    static void connectClients(Scenario scenario) throws IOException, SQLException {
        for (Build build : List.of(scenario.creator(), scenario.joiner())) {
            if (!JVMS.containsKey(build)) {
                JVMS.put(build, new ClientJvm(classDirectory, build));
            }
        }
        url = SERVERS.createStore(scenario.backend());
        creator = JVMS.get(scenario.creator()).connect(url, "", LEASE);
        creator.acquireAndRelease(Kind.PLAIN, "first");
        joiner = JVMS.get(scenario.joiner()).connect(url, "", LEASE);
    }

    @AfterParameterizedClassInvocation
    static void closeClients() {
        JVMS.values().removeIf(jvm -> !jvm.isAlive());
        JVMS.values().forEach(jvm -> jvm.call("close-clients"));
    }

    @AfterAll
    static void stopJvms() {
        JVMS.values().forEach(ClientJvm::close);
    }

    @Test
    void everyLockKindExcludesOtherVersion() {
        runInBothDirections((holder, contender) -> {
            for (Kind held : Kind.values()) {
                Attempt hold = holder.acquire(held, "kinds");
                for (Kind requested : Kind.values()) {
                    if (held.isHeldShared() && requested == Kind.READ) {
                        contender.acquireAndRelease(requested, "kinds");
                    } else {
                        assertBusy(contender, requested, "kinds", hold);
                    }
                }
                hold.release();
            }
        });
    }

    @Test
    void specialNamesAndNamespacesIdentifySameLocks() {
        runInSpecialNamespace((holder, contender) -> {
            for (String name : SPECIAL_NAMES) {
                Attempt hold = holder.acquire(Kind.PLAIN, name);
                assertBusy(contender, Kind.PLAIN, name, hold);
                assertThat(contender.list("")).extracting(ListedClaim::lock).contains(name);
                // The same name in the default namespace is another lock.
                creator.acquireAndRelease(Kind.PLAIN, name);
                joiner.acquireAndRelease(Kind.PLAIN, name);
                hold.release();
            }
        });
    }

    @Test
    void waitersOfBothVersionsAreGrantedInArrivalOrder() {
        runInBothDirections((first, second) -> {
            String name = "order, from " + first.name();
            List<List<Attempt>> grantGroups = List.of(
                    List.of(first.acquire(Kind.FAIR, name)),
                    List.of(enqueue(second, Kind.FAIR, name)),
                    List.of(enqueue(first, Kind.WRITE, name)),
                    List.of(enqueue(second, Kind.READ, name), enqueue(first, Kind.READ, name)),
                    List.of(enqueue(second, Kind.PLAIN, name)),
                    List.of(enqueue(first, Kind.READ, name)),
                    List.of(enqueue(second, Kind.WRITE, name)),
                    List.of(enqueue(first, Kind.PLAIN, name)));
            for (int index = 0; index < grantGroups.size(); index++) {
                grantGroups.get(index).forEach(Attempt::awaitToken);
                for (Attempt holder : grantGroups.get(index)) {
                    assertThat(grantGroups.stream().skip(index + 1L).flatMap(List::stream))
                            .as("%s: the waiters behind group %d", scenario, index)
                            .allMatch(Attempt::isWaiting);
                    holder.release();
                }
            }
        });
    }

    @Test
    void listAndInspectReturnClaimsOfBothVersions() {
        runInBothDirections((first, second) -> {
            String prefix = "listed, from " + first.name();
            String writeLocked = prefix + "/1";
            String readLocked = prefix + "/2";
            long startNanos = System.nanoTime();
            List<Attempt> attempts = List.of(
                    first.acquire(Kind.WRITE, writeLocked),
                    enqueue(second, Kind.READ, writeLocked),
                    enqueue(first, Kind.FAIR, writeLocked),
                    second.acquire(Kind.READ, readLocked));

            List<ListedClaim> listed = first.list(prefix);
            assertThat(listed)
                    .as("%s", scenario)
                    .extracting(ListedClaim::lock, ListedClaim::client, ListedClaim::mode, ListedClaim::held)
                    .containsExactly(
                            tuple(writeLocked, first.name(), "EXCLUSIVE", true),
                            tuple(writeLocked, second.name(), "SHARED", false),
                            tuple(writeLocked, first.name(), "EXCLUSIVE", false),
                            tuple(readLocked, second.name(), "SHARED", true));
            for (RemoteClient client : List.of(first, second)) {
                List<ListedClaim> inspected = Stream.of(writeLocked, readLocked)
                        .flatMap(name -> client.inspect(name).stream())
                        .toList();
                for (List<ListedClaim> claims : List.of(client.list(prefix), inspected)) {
                    Duration maxAge =
                            Duration.ofNanos(System.nanoTime() - startNanos).plusSeconds(1);
                    assertThat(claims)
                            .as("%s: the claims returned to the %s", scenario, client.name())
                            .allMatch(claim -> claim.age().compareTo(maxAge) < 0, "age < " + maxAge)
                            .usingRecursiveFieldByFieldElementComparatorIgnoringFields("age")
                            .containsExactlyElementsOf(listed);
                }
            }
            attempts.forEach(Attempt::release);
        });
    }

    @Test
    void tokensIncreaseAcrossVersions() {
        List<Long> tokens = new ArrayList<>();
        for (Kind kind : List.of(Kind.PLAIN, Kind.FAIR, Kind.WRITE, Kind.LIMITED, Kind.GROUP, Kind.DOWNGRADED)) {
            runInBothDirections((first, second) -> {
                // An uncontended grant and a grant to a waiter may generate their tokens in different ways.
                Attempt hold = first.acquire(kind, "tokens");
                tokens.add(hold.awaitToken());
                hold.release();
                assertThat(second.acquireAndRelease(Kind.READ, "tokens")).isGreaterThanOrEqualTo(hold.awaitToken());

                Attempt holder = second.acquire(Kind.PLAIN, "tokens");
                Attempt waiter = enqueue(first, kind, "tokens");
                holder.release();
                tokens.addAll(List.of(holder.awaitToken(), waiter.awaitToken()));
                waiter.release();
                tokens.add(second.acquireAndRelease(kind, "tokens"));
            });
        }
        assertThat(tokens).as("%s", scenario).isSorted().doesNotHaveDuplicates();
    }

    @Test
    void fenceRejectsTokenBelowOtherVersionsToken() {
        assumeTrue(url.startsWith("jdbc:"), "Only SQL databases have a fence table");
        // PostgreSQL's checks are always strict.
        List<Boolean> strictModes = scenario.backend() == Backend.POSTGRESQL ? List.of(true) : List.of(false, true);
        runInBothDirections((writer, staleWriter) -> {
            for (boolean strict : strictModes) {
                boolean writerStrict = strict && writer.jvm().hasCoordination();
                boolean staleWriterStrict = strict && staleWriter.jvm().hasCoordination();
                for (String resource : List.of("Orders:42", "é锁🔒 ")) {
                    long staleToken = staleWriter.acquireAndRelease(Kind.PLAIN, resource);
                    long token = writer.acquireAndRelease(Kind.PLAIN, resource);
                    assertThat(writer.checkFence(url, resource, token, writerStrict))
                            .isTrue();
                    assertThat(staleWriter.checkFence(url, resource, staleToken, staleWriterStrict))
                            .as("%s: whether the %s accepts a stale token", scenario, staleWriter.name())
                            .isFalse();
                    assertThat(staleWriter.checkFence(url, resource, token, staleWriterStrict))
                            .isTrue();
                }
            }
        });
    }

    @Test
    void renewedHoldExcludesOtherVersionUntilForceRelease() {
        List<Attempt> holds = new ArrayList<>();
        List<Attempt> waiters = new ArrayList<>();
        runInBothDirections("", SHORT_LEASE, (holder, contender) -> {
            holds.add(holder.acquire(Kind.PLAIN, "renewed by " + holder.name()));
            waiters.add(enqueue(contender, Kind.PLAIN, "renewed by " + holder.name()));
        });

        await("both holds to outlive their lease")
                .during(SHORT_LEASE.plusSeconds(1))
                .failFast(() -> {
                    for (int i = 0; i < holds.size(); i++) {
                        assertHoldBlocksWaiter(holds.get(i), waiters.get(i));
                    }
                })
                .until(() -> holds.stream().allMatch(Attempt::isValid));

        runInBothDirections((holder, operator) -> assertThat(operator.forceRelease(
                        operator.inspect("renewed by " + holder.name()).getFirst()))
                .isTrue());
        await("both holds to become invalid").until(() -> holds.stream().noneMatch(Attempt::isValid));
        for (int i = 0; i < holds.size(); i++) {
            assertThat(waiters.get(i).awaitToken()).isGreaterThan(holds.get(i).awaitToken());
            waiters.get(i).release();
        }
    }

    @Test
    void slotStartsOnceAcrossVersions() {
        assumeCoordination();
        runInBothDirections((first, second) -> {
            String job = "slot, from " + first.name();
            Instant slot = getCurrentSlot();
            assertThat(first.runSlot(job, slot)).isTrue();
            assertSlotSkipped(second, job, slot);
            assertSlotSkipped(second, job, slot.minusMillis(1));

            Instant nextSlot = slot.plusMillis(1);
            assertThat(second.runSlot(job, nextSlot)).isTrue();
            assertSlotSkipped(first, job, nextSlot);
        });
    }

    @Test
    void gapCountsFromOtherVersionsStart() {
        assumeCoordination();
        runInBothDirections((first, second) -> {
            String job = "gap, from " + first.name();
            assertThat(first.runAfterGap(job, Duration.ofHours(1))).isTrue();
            assertThat(second.runAfterGap(job, Duration.ofHours(1)))
                    .as("%s: whether the %s starts within the gap", scenario, second.name())
                    .isFalse();
            assertThat(second.getLastStart(job)).isPresent().isEqualTo(first.getLastStart(job));
            await("a gap of 1 ms to pass").until(() -> second.runAfterGap(job, Duration.ofMillis(1)));
        });
    }

    @Test
    void runUntilDoneRepeatsOnlyOtherVersionsFailedRun() {
        assumeCoordination();
        runInBothDirections((first, second) -> {
            String job = "until done, from " + first.name();
            Instant slot = getCurrentSlot();
            assertThat(first.runUntilDone(job, slot, /* fail= */ true)).isTrue();
            assertThat(second.runUntilDone(job, slot, /* fail= */ false))
                    .as("%s: whether the %s repeats a failed run", scenario, second.name())
                    .isTrue();
            assertThat(first.runUntilDone(job, slot, /* fail= */ false))
                    .as("%s: whether the %s repeats a completed run", scenario, first.name())
                    .isFalse();
        });
    }

    @Test
    void specialNamesAndNamespacesIdentifySameMarks() {
        assumeCoordination();
        runInSpecialNamespace((writer, reader) -> {
            for (String job : SPECIAL_NAMES) {
                Instant slot = writer.getLastStart(job).orElse(getCurrentSlot()).plusMillis(1);
                assertThat(writer.runSlot(job, slot)).isTrue();
                assertThat(reader.getLastStart(job))
                        .as("%s: the last start of \"%s\", read by the %s", scenario, job, reader.name())
                        .contains(slot);
                assertThat(creator.getLastStart(job)).isEmpty();
                assertThat(joiner.getLastStart(job)).isEmpty();
            }
        });
    }

    @Test
    void semaphoreCountsPermitsOfBothVersions() {
        assumeCoordination();
        runInBothDirections((first, second) -> {
            String name = "permits, from " + first.name();
            Attempt firstPermit = first.requestPermit(name, 2, TIMEOUT);
            Attempt secondPermit = second.requestPermit(name, 2, TIMEOUT);
            List.of(firstPermit, secondPermit).forEach(Attempt::awaitToken);
            for (RemoteClient client : List.of(first, second)) {
                assertThat(client.requestPermit(name, 2, Duration.ZERO).timesOut())
                        .as("%s: whether the %s is refused a third permit of two", scenario, client.name())
                        .isTrue();
            }
            assertBusy(second, Kind.PLAIN, name, firstPermit);

            Attempt waiter = second.requestPermit(name, 2, TIMEOUT);
            await("the waiter's claim").until(() -> second.inspect(name).size() == 3);
            assertHoldBlocksWaiter(firstPermit, waiter);
            firstPermit.release();
            waiter.awaitToken();
            List.of(secondPermit, waiter).forEach(Attempt::release);
        });
    }

    @Test
    void electionHasOneLeaderAcrossVersions() {
        assumeCoordination();
        runInBothDirections((first, second) -> {
            String name = "election, from " + first.name();
            Election incumbent = first.joinElection(name);
            long firstToken = awaitTermToken(incumbent);
            int lockWaiterCount = countServerSideWaiters();
            Election successor = second.joinElection(name);
            await("the second candidate to be queued").until(() -> isQueued(second, name, 1, lockWaiterCount));
            assertThat(successor.getTermToken()).isEmpty();
            assertThat(successor.getLeaderName()).contains(first.name());

            incumbent.stepDown();
            long secondToken = awaitTermToken(successor);
            assertThat(incumbent.getTermToken()).isEmpty();
            assertThat(incumbent.getLeaderName()).contains(second.name());

            successor.close();
            assertThat(List.of(firstToken, secondToken, awaitTermToken(incumbent)))
                    .isSorted()
                    .doesNotHaveDuplicates();
            incumbent.close();
        });
    }

    /** Moves between two namespaces, so that the backend is both the old store and the new one. */
    @Test
    void adjacentMoveStagesShareLocksTokensAndSlots() {
        runInBothDirections((first, second) -> {
            if (!second.jvm().hasCoordination()) {
                return; // 0.1.0 refuses move: URLs, so it takes part only as the plain client.
            }
            String oldUrl = createNamespaceUrl();
            String newUrl = createNamespaceUrl();
            RemoteClient plain = first.jvm().connect(oldUrl, "", LEASE);
            RemoteClient moving = second.jvm().connectMoving("move:" + TOKEN_OFFSET + ":" + newUrl, oldUrl, LEASE);
            List<Long> oldTokens = assertMutualExclusion(plain, moving);
            if (!first.jvm().hasCoordination()) {
                return;
            }
            Instant slot = getCurrentSlot();
            assertThat(plain.runSlot("moved job", slot)).isTrue();
            assertSlotSkipped(moving, "moved job", slot);

            // The first lock of this client is the cut-over, which the move: client must detect.
            RemoteClient shifted = first.jvm().connect("shift:" + TOKEN_OFFSET + ":" + newUrl, "", LEASE);
            assertThat(assertMutualExclusion(shifted, moving).getFirst())
                    .as("%s: the first token after the cut-over", scenario)
                    .isGreaterThan(oldTokens.getLast() + TOKEN_OFFSET / 2);
            assertSlotSkipped(shifted, "moved job", slot);
        });
    }

    /** Runs last because it kills the creator's JVM. Each version is the creator in one scenario. */
    @Test
    @Order(Integer.MAX_VALUE)
    void waiterAcquiresLockOfKilledHolder() {
        RemoteClient holder = creator.jvm().connect(url, "", SHORT_LEASE);
        long token = holder.acquire(Kind.PLAIN, "killed").awaitToken();
        Attempt waiter = enqueue(joiner, Kind.PLAIN, "killed");
        holder.jvm().close();
        assertThat(waiter.awaitToken()).isGreaterThan(token);
        // Otherwise LockClient.close() waits one store timeout for this hold.
        waiter.release();
    }

    private void assumeCoordination() {
        assumeTrue(scenario.hasCoordination(), "0.1.0 has only locks");
    }

    private static Instant getCurrentSlot() {
        return Instant.now().truncatedTo(ChronoUnit.SECONDS);
    }

    private static String createNamespaceUrl() {
        return url + (url.contains("?") ? "&" : "?") + "namespace=" + UUID.randomUUID();
    }

    private void assertBusy(RemoteClient contender, Kind kind, String name, Attempt hold) {
        assertThat(contender.requestLock(kind, name, Duration.ZERO).timesOut())
                .withFailMessage(
                        "%s: %s did not exclude the %s lock of the %s",
                        scenario, hold.description(), kind, contender.name())
                .isTrue();
    }

    /** Locks one name with {@code first} and then with {@code second}, and returns the two increasing tokens. */
    private List<Long> assertMutualExclusion(RemoteClient first, RemoteClient second) {
        List<Long> tokens = new ArrayList<>();
        runInBothDirections(first, second, (holder, contender) -> {
            Attempt hold = holder.acquire(Kind.PLAIN, "moved");
            assertBusy(contender, Kind.PLAIN, "moved", hold);
            tokens.add(hold.awaitToken());
            hold.release();
        });
        assertThat(tokens).as("%s", scenario).isSorted().doesNotHaveDuplicates();
        return tokens;
    }

    private void assertSlotSkipped(RemoteClient client, String job, Instant slot) {
        assertThat(client.runSlot(job, slot))
                .withFailMessage("%s: the %s started slot %s of \"%s\" again", scenario, client.name(), slot, job)
                .isFalse();
    }

    private void assertHoldBlocksWaiter(Attempt hold, Attempt waiter) {
        // Read first: if the hold is valid afterwards, it was valid during this read.
        boolean waiting = waiter.isWaiting();
        assertThat(hold.isValid())
                .withFailMessage(
                        "%s: %s was lost. The store dropped its claim, or its JVM got no CPU for a lease",
                        scenario, hold.description())
                .isTrue();
        assertThat(waiting)
                .withFailMessage("%s: %s was valid, but a waiter was granted", scenario, hold.description())
                .isTrue();
    }

    private long awaitTermToken(Election election) {
        return await("a term")
                .until(election::getTermToken, Optional::isPresent)
                .orElseThrow();
    }

    /** Starts an attempt behind an exclusive holder, and returns once its position in the queue is fixed. */
    private Attempt enqueue(RemoteClient client, Kind kind, String name) {
        int claimCount = client.inspect(name).size();
        int lockWaiterCount = countServerSideWaiters();
        Attempt attempt = client.requestLock(kind, name, TIMEOUT);
        await(attempt.description() + " to be queued")
                .failFast(() -> assertThat(attempt).matches(Attempt::isWaiting, "waits for a lock that is held"))
                .until(() -> isQueued(client, name, claimCount, lockWaiterCount));
        return attempt;
    }

    /** A pessimistic MySQL claim is listed before it enters the server's {@code GET_LOCK} queue, which sets the order. */
    private boolean isQueued(RemoteClient client, String name, int previousClaimCount, int previousWaiterCount) {
        return client.inspect(name).size() > previousClaimCount
                && (scenario.backend() != Backend.MYSQL_PESSIMISTIC || countServerSideWaiters() > previousWaiterCount);
    }

    private int countServerSideWaiters() {
        return scenario.backend() == Backend.MYSQL_PESSIMISTIC ? SERVERS.countMySqlLockWaiters() : 0;
    }

    private ConditionFactory await(String description) {
        return Awaitility.await(scenario + ": " + description)
                .atMost(TIMEOUT)
                .pollInSameThread()
                .pollInterval(Duration.ofMillis(20));
    }

    private static void runInSpecialNamespace(BiConsumer<RemoteClient, RemoteClient> check) {
        runInBothDirections(SPECIAL_NAMESPACE, LEASE, check);
    }

    private static void runInBothDirections(BiConsumer<RemoteClient, RemoteClient> check) {
        runInBothDirections(creator, joiner, check);
    }

    private static void runInBothDirections(
            String namespace, Duration lease, BiConsumer<RemoteClient, RemoteClient> check) {
        runInBothDirections(
                creator.jvm().connect(url, namespace, lease), joiner.jvm().connect(url, namespace, lease), check);
    }

    private static void runInBothDirections(
            RemoteClient first, RemoteClient second, BiConsumer<RemoteClient, RemoteClient> check) {
        check.accept(first, second);
        check.accept(second, first);
    }
}
