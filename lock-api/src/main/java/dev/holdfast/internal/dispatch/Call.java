package dev.holdfast.internal.dispatch;

/**
 * One request to the store. Nothing happens until {@link #submit} or {@link #runOrSubmit} is called. The listener then gets
 * one response, unless the call is withdrawn. A failure is a response too.
 *
 * @param <Q> the request
 * @param <R> the response
 */
public final class Call<Q, R> {
    /** Runs on the thread that called the store, outside every monitor. It must not block. */
    public interface Listener<R> {
        /** {@code sentNanos} is when the store call began: the store may have acted at any time after that. */
        void onResponse(R response, long sentNanos);
    }

    final CallQueue<Q, R> queue;
    final String name;
    final Q request;
    final Listener<R> listener;

    // Written under the queue's monitor.
    volatile boolean queued;
    long submittedNanos;
    boolean delayedByBacklog;

    Call(CallQueue<Q, R> queue, String name, Q request, Listener<R> listener) {
        this.queue = queue;
        this.name = name;
        this.request = request;
        this.listener = listener;
    }

    /** Has a worker make the call. It never blocks, so it may be called inside a monitor. */
    public void submit() {
        queue.submit(this);
    }

    /** Makes the call on this thread if that may call the store and the queue has capacity. Otherwise submits it. */
    public void runOrSubmit() {
        queue.runOrSubmit(this);
    }

    /** Removes the call from its queue. If this returns true, the call was certainly not sent. */
    public boolean withdraw() {
        return queued && queue.withdraw(this);
    }

    /** Returns whether the call has been submitted, and not yet sent. */
    public boolean isQueued() {
        return queued;
    }

    /** Returns whether the call had to queue while the store was responding to those ahead of it. */
    public boolean wasDelayedByBacklog() {
        return queue.wasDelayedByBacklog(this);
    }
}
