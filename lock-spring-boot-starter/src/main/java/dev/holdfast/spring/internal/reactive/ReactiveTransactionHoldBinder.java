package dev.holdfast.spring.internal.reactive;

import dev.holdfast.spring.internal.hold.InvocationHolds;
import org.springframework.transaction.NoTransactionException;
import org.springframework.transaction.reactive.TransactionSynchronization;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import reactor.core.publisher.Mono;

/** Makes a lock outlive a reactive transaction, its method's or the caller's, and a lost lock roll that back. */
final class ReactiveTransactionHoldBinder {

    private ReactiveTransactionHoldBinder() {}

    /** Binds the holds to the subscriber's transaction, if there is one, and then runs {@code onBound}. */
    static Mono<Void> bind(SubscriptionHolds owner, InvocationHolds holds, Runnable onBound) {
        HoldSynchronization synchronization = new HoldSynchronization(owner, holds);
        return TransactionSynchronizationManager.forCurrentTransaction()
                .onErrorComplete(NoTransactionException.class)
                .filter(transaction -> transaction.isActualTransactionActive() && transaction.isSynchronizationActive())
                .doOnNext(transaction -> {
                    transaction.registerSynchronization(synchronization);
                    synchronization.begin();
                    onBound.run();
                })
                // The work will not run, and the rollback may be too far along to see the synchronization.
                .doOnCancel(() -> synchronization
                        .afterCompletion(TransactionSynchronization.STATUS_UNKNOWN)
                        .subscribe())
                .then();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Once the transaction has ended, it is too late to report a loss.
    private static final class HoldSynchronization implements TransactionSynchronization {
        private final SubscriptionHolds owner;
        private final InvocationHolds holds;

        // Guarded by this.
        private boolean isRetained;
        private boolean isCompleted;

        HoldSynchronization(SubscriptionHolds owner, InvocationHolds holds) {
            this.owner = owner;
            this.holds = holds;
        }

        synchronized void begin() {
            isRetained = !isCompleted && owner.tryRetain();
        }

        private synchronized boolean complete() {
            boolean first = !isCompleted;
            isCompleted = true;
            return first && isRetained;
        }

        @Override
        public Mono<Void> beforeCommit(boolean readOnly) {
            return Mono.fromRunnable(holds::ensureValid);
        }

        @Override
        public Mono<Void> afterCompletion(int status) {
            return Mono.defer(() -> complete()
                    ? ReactiveInvocation.toMono(owner.release())
                            .onErrorComplete()
                            .then()
                    : Mono.empty());
        }
    }
}
