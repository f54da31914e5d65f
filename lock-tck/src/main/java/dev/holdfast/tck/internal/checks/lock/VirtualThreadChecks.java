package dev.holdfast.tck.internal.checks.lock;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.tck.internal.checks.Check;
import dev.holdfast.tck.internal.checks.CheckScope;
import dev.holdfast.tck.internal.checks.CheckStage;
import dev.holdfast.tck.internal.client.TestClient;
import dev.holdfast.tck.internal.fault.Call;
import dev.holdfast.tck.internal.process.ChildJvm;
import dev.holdfast.tck.internal.support.Action;
import dev.holdfast.tck.internal.support.Expect;
import dev.holdfast.tck.internal.support.SkipException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Rules 3.4, 11.4 and 11.5: how a client interacts with the application's threads. */
public final class VirtualThreadChecks {
    private VirtualThreadChecks() {}

    @Check(
            rule = "3.4",
            description =
                    "Interrupting a virtual thread in tryLock or unlock fails no store call, and leaves the flag set",
            cause = "A store call ran on the application's virtual thread, where an interrupt closes the socket.")
    static void interruptFailsNoStoreCall(CheckScope scope) throws Exception {
        TestClient client = scope.newClient();
        TestClient otherClient = scope.newClient();
        DistributedLock lock = client.plainLock();
        Action attempts = () -> {
            Thread caller = Thread.currentThread();
            client.faults().beforeNext(Call.CLAIM, caller::interrupt);
            Expect.that(lock.tryLock(), "An interrupted tryLock() returned false for a free lock");
            Expect.that(Thread.interrupted(), "tryLock() cleared the interrupt flag");
            client.faults().beforeNext(Call.RELEASE, caller::interrupt);
            lock.unlock();
            Expect.that(Thread.interrupted(), "unlock() cleared the interrupt flag");
            scope.acquireNow(otherClient.plainLock(), "after an interrupted unlock()");

            client.faults().beforeNext(Call.CLAIM, caller::interrupt);
            Expect.thrown(
                    InterruptedException.class, "An interrupted tryLock(wait)", () -> lock.tryLock(1, TimeUnit.HOURS));
        };
        scope.startTask(Thread.ofVirtual(), attempts).await("The interrupted thread");
        Expect.waitUntil(
                scope.timing.grantTimeout(),
                "The interrupted attempt's claim had not been released",
                () -> client.calls().completedReleaseCount() >= 2);
        Expect.equal("The number of failed store calls", client.calls().failureCount(), 0);
    }

    @Check(
            rule = "11.4",
            description =
                    "onLost, onElected and async stages have the context class loader of the thread that connected")
    static void callbacksHaveContextClassLoader(CheckScope scope) throws Exception {
        TestClient otherClient = scope.newClient();
        Thread current = Thread.currentThread();
        ClassLoader original = current.getContextClassLoader();
        ClassLoader applicationLoader = new ClassLoader("application", original) {};
        TestClient client;
        current.setContextClassLoader(applicationLoader);
        try {
            client = scope.newClient();
        } finally {
            current.setContextClassLoader(original);
        }

        Map<String, Boolean> hadLoader = new ConcurrentHashMap<>();
        Consumer<String> recordLoader = callback -> hadLoader.put(
                callback, applicationLoader.equals(Thread.currentThread().getContextClassLoader()));
        Hold blocker = scope.acquire(otherClient.plainLock());
        var _ = scope.enqueueWaiter("The waiter", client, client.plainLock())
                .future()
                .thenRun(() -> recordLoader.accept("stage"));
        blocker.close();
        scope.acquire(client.lock("limited").holdAtMost(scope.timing.scaleLease(1)))
                .onLost(_ -> recordLoader.accept("onLost"));
        scope.addCleanup(client.locks().elect("election", _ -> recordLoader.accept("onElected"))::close);
        Expect.waitUntil(scope.timing.defaultTimeout(), "Not every callback had run", () -> hadLoader.size() == 3);
        hadLoader.forEach((callback, matched) -> Expect.that(matched, callback + " had another context class loader"));
    }

    @Check(
            rule = "11.5",
            description = "Holds are renewed and losses reported while virtual threads occupy every carrier",
            cause = "The store runs its calls on virtual threads. Use StoreContext.executor() or threads().",
            stage = CheckStage.SLOW)
    static void saturatedCarriersDelayNoRenewal(CheckScope scope) throws Exception {
        ChildJvm child = ChildJvm.start(
                scope.fixture, false, scope.timing.defaultTimeout().multipliedBy(3));
        scope.addCleanup(child::kill);
        try {
            child.awaitStart();
        } catch (AssertionError e) {
            if (scope.fixture.spansProcesses()) {
                throw e;
            }
            throw new SkipException("the store is local to one process, and a child JVM cannot open its URL");
        }
        child.checkCarrierSaturation(scope.namespace, scope.timing);
    }
}
