package dev.holdfast.tck.internal.checks;

import dev.holdfast.DistributedLock;
import dev.holdfast.DistributedSemaphore;
import dev.holdfast.Hold;
import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.Locks;
import dev.holdfast.tck.internal.client.Backend;
import dev.holdfast.tck.internal.client.PendingAttempt;
import dev.holdfast.tck.internal.client.TestClient;
import dev.holdfast.tck.internal.fault.FaultSite;
import dev.holdfast.tck.internal.fault.FaultyStore;
import dev.holdfast.tck.internal.fault.SocketRelay;
import dev.holdfast.tck.internal.process.RemoteClient;
import dev.holdfast.tck.internal.process.SharedFault;
import dev.holdfast.tck.internal.support.Action;
import dev.holdfast.tck.internal.support.CheckLog;
import dev.holdfast.tck.internal.support.Expect;
import dev.holdfast.tck.internal.support.Fixture;
import dev.holdfast.tck.internal.support.Holds;
import dev.holdfast.tck.internal.support.SkipException;
import dev.holdfast.tck.internal.support.Stopwatch;
import dev.holdfast.tck.internal.support.Task;
import dev.holdfast.tck.internal.support.Timing;
import java.time.Duration;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ThreadFactory;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The resources of one running check, and the steps that checks share.
 *
 * <p>Each scope has a unique namespace, so concurrent checks never contend. It owns every client, relay, task and hold
 * that it returns, so a check may fail at any line. {@link #close} first ends all faults, then runs the cleanup actions
 * in reverse order of registration, and then closes the clients and the relays.
 */
public final class CheckScope implements AutoCloseable {
    public final Timing timing;
    public final Fixture fixture;
    public final String namespace = Backend.newNamespace();

    private final Backend backend;
    private final ThreadFactory threadFactory;
    private final CheckLog log;
    private final FaultSite site;
    private final SharedFault.@Nullable Participant participant;
    private final List<TestClient> clients = new CopyOnWriteArrayList<>();
    private final List<SocketRelay> relays = new CopyOnWriteArrayList<>();
    private final Deque<Runnable> cleanupActions = new ConcurrentLinkedDeque<>();

    public CheckScope(
            Backend backend,
            Fixture fixture,
            Timing timing,
            ThreadFactory threadFactory,
            CheckLog log,
            FaultSite site,
            SharedFault.@Nullable Participant participant) {
        this.backend = backend;
        this.fixture = fixture;
        this.timing = timing;
        this.threadFactory = log.wrapThreadFactory(threadFactory);
        this.log = log;
        this.site = site;
        this.participant = participant;
    }

    // Clients

    /** Returns options with this check's namespace, and a lease and store timeout too long to be reached. */
    public LockOptions options() {
        return LockOptions.defaults()
                .withNamespace(namespace)
                .withLease(timing.longLease())
                .withStoreTimeout(timing.scaleMillis(10_000))
                .withConnectTimeout(timing.defaultTimeout());
    }

    public TestClient newClient() {
        return newClient(options());
    }

    public TestClient newClient(Duration lease) {
        return newClient(options().withLease(lease));
    }

    public TestClient newClient(LockOptions options) {
        return closeAtEnd(backend.connect(options));
    }

    /** Returns a client with a short store timeout, whose outages are injected at this case's {@link FaultSite}. */
    public TestClient newFaultyClient(Duration lease) {
        return newFaultyClient(lease, site);
    }

    public TestClient newFaultyClient(Duration lease, FaultSite faultSite) {
        LockOptions options = options().withLease(lease).withStoreTimeout(timing.shortStoreTimeout());
        return connect(options, faultSite, new FaultyStore());
    }

    /** Returns a client that batches as soon as one call is in flight. Skips the check if the store has no batches. */
    public TestClient newBatchingClient() {
        return newBatchingClient(options(), FaultSite.SPI);
    }

    public TestClient newFaultyBatchingClient(FaultSite faultSite) {
        return newBatchingClient(options().withStoreTimeout(timing.shortStoreTimeout()), faultSite);
    }

    private TestClient newBatchingClient(LockOptions options, FaultSite faultSite) {
        FaultyStore store = new FaultyStore();
        store.batchEagerly();
        TestClient client = connect(options, faultSite, store);
        if (!store.supportsBatches()) {
            throw new SkipException("the store does not support batches of claims or releases");
        }
        return client;
    }

    private TestClient connect(LockOptions options, FaultSite faultSite, FaultyStore store) {
        SocketRelay relay = faultSite == FaultSite.TCP ? newRelay() : null;
        String url = relay == null ? fixture.url() : fixture.urlVia(relay.address());
        return closeAtEnd(backend.connect(url, options, relay, store));
    }

    /** Connects by URL, with no {@link FaultyStore}. The caller closes the client. */
    public LockClient connect(String url, LockOptions options) {
        log.includeUnknownClients();
        return Locks.connect(url, options);
    }

    public SocketRelay newRelay() {
        SocketRelay relay = SocketRelay.start(fixture.serverAddress());
        relays.add(relay);
        return relay;
    }

    public FaultSite site() {
        return site;
    }

    /** Returns a client in the child JVM of this check's stage. */
    public RemoteClient newRemoteClient(Duration lease) throws Exception {
        if (!fixture.spansProcesses()) {
            throw new SkipException("the store lives in one process");
        }
        return RemoteClient.connectInChild(
                Objects.requireNonNull(participant, "This stage has no child"), namespace, lease);
    }

    /** Returns a client to kill. For a process-local store, the kill is simulated by failing its calls. */
    public RemoteClient newKillableClient(Duration lease) throws Exception {
        if (fixture.spansProcesses()) {
            return newRemoteClient(lease);
        }
        assumeLeasePerClaim();
        return RemoteClient.simulateInProcess(
                newClient(options().withLease(lease).withStoreTimeout(timing.scaleMillis(1_000))));
    }

    /** Restarts the server with its data, immediately after every check of the stage has run its {@code lastStep}. */
    public void restartServerAfter(Action lastStep) throws Exception {
        Objects.requireNonNull(participant, "This stage has no restart").injectFault(lastStep);
    }

    public void assumeLeasePerClaim() {
        if (!fixture.hasLeasePerClaim()) {
            throw new SkipException("claims live as long as their session, so withholding renewals expires none");
        }
    }

    // Steps

    /** Acquires {@code lock}, and fails the check if that takes longer than {@link Timing#grantTimeout}. */
    public Hold acquire(DistributedLock lock) throws InterruptedException {
        return acquire(lock, timing.grantTimeout());
    }

    public Hold acquire(DistributedLock lock, Duration timeout) throws InterruptedException {
        return closeAtEnd(lock.tryAcquire(timeout)
                .orElseThrow(() -> new AssertionError("Lock \"" + lock.name()
                        + "\" should have been free, but was still busy after " + Stopwatch.format(timeout))));
    }

    /** Expects that an attempt with no wait gets the lock. */
    public Hold acquireNow(DistributedLock lock, String context) {
        return closeAtEnd(lock.tryAcquire()
                .orElseThrow(() -> new AssertionError("Lock \"" + lock.name() + "\" was busy " + context)));
    }

    /** Expects that an attempt with no wait gets a permit. */
    public Hold acquireNow(DistributedSemaphore semaphore, String context) {
        return closeAtEnd(
                semaphore.tryAcquire().orElseThrow(() -> new AssertionError("A permit was refused " + context)));
    }

    /** Starts an asynchronous attempt on a busy lock, and returns once the store has queued its claim. */
    public PendingAttempt enqueueWaiter(String waiterName, TestClient client, DistributedLock lock) throws Exception {
        int queuedBefore = client.calls().queuedCount();
        PendingAttempt waiter = startAttempt(waiterName, lock);
        Expect.waitUntil(
                timing.defaultTimeout(),
                waiterName + " had not been queued",
                () -> client.calls().queuedCount() > queuedBefore
                        || waiter.future().isDone());
        waiter.assertWaiting("while a conflicting claim was ahead of it");
        return waiter;
    }

    /** Starts an asynchronous attempt, and returns immediately. */
    public PendingAttempt startAttempt(String waiterName, DistributedLock lock) {
        return startAttempt(waiterName, lock.acquireAsync(Duration.ofHours(1)));
    }

    public PendingAttempt startAttempt(String waiterName, DistributedSemaphore semaphore) {
        return startAttempt(waiterName, semaphore.acquireAsync(Duration.ofHours(1)));
    }

    private PendingAttempt startAttempt(String waiterName, CompletableFuture<Hold> attempt) {
        PendingAttempt waiter = new PendingAttempt(waiterName, attempt, timing);
        addCleanup(waiter::cancelOrRelease);
        return waiter;
    }

    /** Starts a thread that blocks on a busy lock, and returns once the store has queued the claim. */
    public Task startBlockedTask(TestClient client, Action attempt) throws Exception {
        int queuedBefore = client.calls().queuedCount();
        Task task = startTask(attempt);
        Expect.waitUntil(
                timing.defaultTimeout(),
                "A blocking attempt had not been queued",
                () -> client.calls().queuedCount() > queuedBefore || task.isDone());
        if (client.calls().queuedCount() == queuedBefore) {
            task.await("The attempt");
            throw new AssertionError("An attempt on a busy lock ended without having been queued");
        }
        return task;
    }

    public Task startTask(Action action) {
        return startTask(threadFactory, action);
    }

    /** Starts a task on a thread from {@code builder}, regardless of {@code holdfast.tck.threads}. */
    public Task startTask(Thread.Builder builder, Action action) {
        return startTask(log.wrapThreadFactory(builder.factory()), action);
    }

    private Task startTask(ThreadFactory factory, Action action) {
        Task task = new Task(factory, timing.defaultTimeout(), action);
        addCleanup(task::interrupt);
        return task;
    }

    /** Runs each action on a new thread, and waits for all of them. */
    public void runInParallel(String subject, Action... actions) throws Exception {
        Task.awaitAll(subject, Stream.of(actions).map(this::startTask).toList());
    }

    /** Applies {@code call} to each item on its own thread, after a barrier. Returns the results in order. */
    public <T, R> List<R> callSimultaneously(List<T> items, Function<T, R> call) throws Exception {
        CyclicBarrier barrier = new CyclicBarrier(items.size());
        Map<Integer, R> responses = new ConcurrentSkipListMap<>();
        Task.awaitAll(
                "One of several calls at the same time",
                IntStream.range(0, items.size())
                        .mapToObj(i -> startTask(() -> {
                            barrier.await();
                            responses.put(i, call.apply(items.get(i)));
                        }))
                        .toList());
        return List.copyOf(responses.values());
    }

    /** Sleeps before an assertion that nothing has happened, so that a wrong grant or callback has time to occur. */
    public void sleepQuietPeriod() throws InterruptedException {
        Stopwatch.sleep(timing.quietPeriod());
    }

    public Hold closeAtEnd(Hold hold) {
        addCleanup(() -> Holds.closeIgnoringLoss(hold));
        return hold;
    }

    public void addCleanup(Runnable cleanup) {
        cleanupActions.push(cleanup);
    }

    private TestClient closeAtEnd(TestClient client) {
        log.includeClient(client.store().context().clientId());
        clients.add(client);
        return client;
    }

    @Override
    public void close() {
        try {
            clients.forEach(TestClient::heal);
            new Task(threadFactory, timing.defaultTimeout(), () -> cleanupActions.forEach(Runnable::run))
                    .await("Running the cleanup actions");
            Task.awaitAll(
                    "Closing a client",
                    clients.stream()
                            .map(client -> new Task(threadFactory, timing.defaultTimeout(), client.locks()::close))
                            .toList());
        } catch (Exception e) {
            throw new AssertionError("Cleanup after the check threw " + e, e);
        } finally {
            relays.forEach(SocketRelay::close);
        }
    }
}
