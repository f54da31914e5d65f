package dev.holdfast.tck.internal.checks.lock;

import dev.holdfast.DistributedLock;
import dev.holdfast.Hold;
import dev.holdfast.spi.Claim;
import dev.holdfast.spi.LockStore;
import dev.holdfast.tck.internal.checks.Check;
import dev.holdfast.tck.internal.checks.CheckScope;
import dev.holdfast.tck.internal.checks.CheckStage;
import dev.holdfast.tck.internal.client.PendingAttempt;
import dev.holdfast.tck.internal.client.TestClient;
import dev.holdfast.tck.internal.process.RemoteClient;
import dev.holdfast.tck.internal.support.Action;
import dev.holdfast.tck.internal.support.Expect;
import dev.holdfast.tck.internal.support.Stopwatch;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Section 5 of the contract. */
@SuppressWarnings("LockNotBeforeTry")
public // The scope closes the clients of a check that fails.
final class ReadWriteChecks {
    private static final String SHARED_EXPIRY = "The readers of a name share one expiry. Each claim needs its own.";

    private ReadWriteChecks() {}

    @Check(
            rule = "5.1",
            description = "Readers share, and a writer waits for the last of them",
            cause = "The store ignores a claim's mode, or one reader's release frees the lock for all.")
    static void writerWaitsForAllReaders(CheckScope scope) throws Exception {
        TestClient a = scope.newClient();
        TestClient b = scope.newClient();
        List<Hold> readers =
                List.of(scope.acquire(a.readLock()), scope.acquire(b.readLock()), scope.acquire(a.readLock()));
        PendingAttempt writer = scope.enqueueWaiter("The writer", b, b.writeLock());
        readers.get(2).close();
        readers.getFirst().close();
        scope.sleepQuietPeriod();
        writer.assertWaiting("while a reader held it");
        readers.get(1).close();
        writer.awaitGrant();
        Expect.busy(a.readLock(), "to a reader while a writer held it");
    }

    @Check(
            rule = "5.1",
            description = "Contending readers and writers never overlap",
            cause = "The store reads the queue and writes it in two steps.")
    static void readersAndWritersNeverOverlap(CheckScope scope) throws Exception {
        TestClient a = scope.newClient();
        TestClient b = scope.newClient();
        ContendingThreads contention = ContendingThreads.run(
                scope, List.of(a.writeLock(), b.writeLock()), List.of(a.readLock(), b.readLock(), b.readLock()));
        Expect.equal("The number of holds that overlapped a writer's", contention.overlapCount(), 0);
    }

    @Check(
            rule = "5.1",
            description = "Readers queued together enter together, as far as the next writer",
            cause = "A release grants to one claim only, or to every reader in the queue.")
    static void adjacentReadersAreGrantedTogether(CheckScope scope) throws Exception {
        TestClient a = scope.newClient();
        TestClient b = scope.newClient();
        Hold hold = scope.acquire(a.writeLock());
        List<PendingAttempt> readers = List.of(
                scope.enqueueWaiter("The first reader", b, b.readLock()),
                scope.enqueueWaiter("The second reader", a, a.readLock()),
                scope.enqueueWaiter("The third reader", b, b.readLock()));
        PendingAttempt writer = scope.enqueueWaiter("The second writer", a, a.writeLock());
        PendingAttempt last = scope.enqueueWaiter("The reader behind the second writer", b, b.readLock());
        hold.close();
        for (PendingAttempt reader : readers) {
            reader.awaitGrant();
        }
        scope.sleepQuietPeriod();
        writer.assertWaiting("while readers held it");
        last.assertWaiting("ahead of that writer");
        readers.forEach(PendingAttempt::cancelOrRelease);
        writer.awaitGrant().close();
        last.awaitGrant();
    }

    @Check(
            rule = "5.2",
            description = "A waiting writer blocks new readers, but not re-entry",
            cause =
                    "A shared claim is granted whenever the holders are readers. It must wait behind any exclusive claim.")
    static void waitingWriterBlocksNewReaders(CheckScope scope) throws Exception {
        TestClient readers = scope.newClient();
        TestClient other = scope.newClient();
        readers.readLock().lock();
        PendingAttempt writer = scope.enqueueWaiter("The writer", other, other.writeLock());
        Expect.busy(other.readLock(), "to a new reader while a writer waited");
        scope.runInParallel(
                "tryLock()", () -> Expect.that(!readers.readLock().tryLock(), "Another thread overtook the writer"));
        Expect.that(readers.readLock().tryLock(), "A reader could not re-enter while a writer waited");
        PendingAttempt late = scope.enqueueWaiter("A new reader", readers, readers.readLock());
        readers.readLock().unlock();
        readers.readLock().unlock();
        Hold written = writer.awaitGrant();
        late.assertWaiting("while the writer held it");
        written.close();
        late.awaitGrant();
    }

    @Check(
            rule = "5.2",
            description = "Readers enter once the writer that blocked them cancels",
            cause = "The store grants only when a holder is released. Releasing a waiter can make other claims "
                    + "grantable too.")
    static void cancelledWriterUnblocksReaders(CheckScope scope) throws Exception {
        TestClient readers = scope.newClient();
        TestClient other = scope.newClient();
        scope.acquire(readers.readLock());
        PendingAttempt writer = scope.enqueueWaiter("The writer", other, other.writeLock());
        PendingAttempt reader = scope.enqueueWaiter("The reader", readers, readers.readLock());
        writer.cancelOrRelease();
        reader.awaitGrant();
    }

    @Check(
            rule = "5.3",
            description = "No writer gets in during a downgrade, and the read hold keeps its token and is renewed",
            cause = "downgrade releases and claims again, or allocates a new token. It must change the mode in place.",
            stage = CheckStage.SLOW)
    static void downgradeIsAtomic(CheckScope scope) throws Exception {
        TestClient owner = scope.newClient(scope.timing.shortLease());
        TestClient other = scope.newClient();
        owner.writeLock().lock();
        long token = owner.writeLock().currentHold().token();
        PendingAttempt writer = scope.enqueueWaiter("The waiting writer", other, other.writeLock());
        PendingAttempt reader = scope.enqueueWaiter("The reader behind the waiting writer", other, other.readLock());
        owner.readLock().lock();
        owner.writeLock().unlock();
        Stopwatch.sleep(scope.timing.shortLease().multipliedBy(3).dividedBy(2));

        writer.assertWaiting("during or after a downgrade");
        reader.assertWaiting("ahead of that writer");
        Expect.that(owner.readLock().isHeldByCurrentThread(), "The read hold was lost after the downgrade");
        Expect.equal("The read hold's token", owner.readLock().currentHold().token(), token);
        owner.readLock().unlock();
        writer.awaitGrant();
    }

    @Check(
            rule = "5.3",
            description = "A downgrade lets in the readers at the head of the queue",
            cause = "downgrade does not change the stored mode, or does not grant to the shared claims behind it.")
    static void downgradeGrantsQueuedReaders(CheckScope scope) throws Exception {
        TestClient owner = scope.newClient();
        TestClient other = scope.newClient();
        owner.plainLock().lock();
        PendingAttempt first = scope.enqueueWaiter("The first reader", other, other.readLock());
        PendingAttempt second = scope.enqueueWaiter("The second reader", other, other.readLock());
        PendingAttempt writer = scope.enqueueWaiter("The writer", other, other.writeLock());
        owner.readLock().lock();
        scope.sleepQuietPeriod();
        first.assertWaiting("before the write lock was released");
        owner.plainLock().unlock();
        List.of(first.awaitGrant(), second.awaitGrant()).forEach(Hold::close);
        scope.sleepQuietPeriod();
        writer.assertWaiting("while the downgraded hold remained");
        owner.readLock().unlock();
        writer.awaitGrant();
    }

    @Check(
            rule = "5.3",
            description = "A downgraded claim stays shared through a second downgrade and a renewal",
            cause = "renew writes Claim.mode(), which is the mode that the claim was made in.")
    static void downgradedClaimStaysShared(CheckScope scope) {
        TestClient client = scope.newClient();
        LockStore store = client.store().delegate();
        Claim claim = client.store().newClaim(TestClient.NAME);
        store.claim(claim);
        scope.addCleanup(() -> store.release(claim.name(), claim.id()));
        store.downgrade(claim);
        store.downgrade(claim);
        store.renew(List.of(claim));
        scope.acquireNow(client.readLock(), "for a reader after a downgraded claim was renewed")
                .close();
        Expect.busy(client.writeLock(), "to a writer while a downgraded claim held it");
    }

    @Check(rule = "5.4", description = "A reading thread that asks for an exclusive lock is refused at once")
    static void upgradeIsRejected(CheckScope scope) throws Exception {
        TestClient client = scope.newClient();
        client.readLock().lock();
        for (DistributedLock lock : List.of(client.writeLock(), client.plainLock(), client.fairLock())) {
            Stream.<Action>of(
                            lock::tryLock, () -> lock.tryLock(1, TimeUnit.SECONDS), lock::lockInterruptibly, lock::lock)
                    .forEach(upgrade -> Expect.thrown(IllegalMonitorStateException.class, "An upgrade", upgrade));
        }
        Expect.equal("The number of claims sent", client.calls().claimCount(), 1);
        // A Hold belongs to no thread, so it is neither refused as an upgrade nor let in as a downgrade.
        Expect.busy(client.writeLock(), "to a Hold while its thread was reading");
        client.readLock().unlock();
        client.writeLock().lock();
        Expect.busy(client.readLock(), "to a Hold while its thread was writing");
        client.writeLock().unlock();
    }

    @Check(
            rule = "5.5",
            description = "A live reader does not extend a killed reader's lease",
            cause = SHARED_EXPIRY,
            stage = CheckStage.KILLED_CHILD)
    static void liveReaderDoesNotExtendKilledReader(CheckScope scope) throws Exception {
        RemoteClient killable = scope.newKillableClient(scope.timing.shortLease());
        TestClient live = scope.newClient(scope.timing.shortLease());
        TestClient other = scope.newClient();
        killable.acquireShared();
        Hold reading = scope.acquire(live.readLock());
        PendingAttempt writer = scope.enqueueWaiter("The writer", other, other.writeLock());
        Expect.equal("The number of readers", other.inspect().holders().size(), 2);
        Stopwatch killed = killable.injectFault();
        Expect.waitUntil(
                killed.remaining(scope.timing.expiryTimeout(scope.timing.shortLease())),
                "The killed reader still held the lock",
                () -> other.inspect().holders().size() < 2);
        scope.sleepQuietPeriod();
        writer.assertWaiting("while the live reader held it");
        reading.close();
        writer.awaitGrant();
    }

    @Check(
            rule = "5.5",
            description = "A reader with a short lease does not shorten another's",
            cause = SHARED_EXPIRY,
            stage = CheckStage.SLOW)
    static void shortLeaseDoesNotShortenOtherReader(CheckScope scope) throws Exception {
        TestClient shortLeaseClient = scope.newClient(scope.timing.shortLease());
        Hold longLeaseHold = scope.acquire(scope.newClient().readLock());
        try (Hold _ = scope.acquire(shortLeaseClient.readLock())) {
            Expect.waitUntil(
                    scope.timing.defaultTimeout(),
                    "There was no renewal",
                    () -> shortLeaseClient.calls().renewalCount() > 0);
        }
        Stopwatch.sleep(scope.timing.shortLease().plus(scope.timing.quietPeriod()));
        Expect.busy(shortLeaseClient.writeLock(), "to a writer while the reader with the long lease held it");
        longLeaseHold.close();
    }
}
