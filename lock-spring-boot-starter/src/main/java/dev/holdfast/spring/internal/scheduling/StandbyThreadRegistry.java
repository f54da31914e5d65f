package dev.holdfast.spring.internal.scheduling;

import java.util.HashSet;
import java.util.Set;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.event.ContextClosedEvent;

/** Interrupts the threads that are blocked in {@code runUntilDone} at shutdown, so that it does not wait for another instance's run. */
public final class StandbyThreadRegistry implements ApplicationListener<ContextClosedEvent> {
    private final ApplicationContext context;

    // Guarded by this.
    private final Set<Thread> threads = new HashSet<>();
    private boolean closing;

    public StandbyThreadRegistry(ApplicationContext context) {
        this.context = context;
    }

    /** Returns false if the application is closing. */
    synchronized boolean tryRegister() {
        return !closing && threads.add(Thread.currentThread());
    }

    /** No interrupt from this registry reaches the thread after this. It may be called twice. */
    synchronized void unregister() {
        if (threads.remove(Thread.currentThread()) && closing) {
            Thread.interrupted();
        }
    }

    synchronized boolean isClosing() {
        return closing;
    }

    @Override
    public synchronized void onApplicationEvent(ContextClosedEvent event) {
        // A child context's events come here too.
        if (event.getApplicationContext().equals(context)) {
            closing = true;
            threads.forEach(Thread::interrupt);
        }
    }

    @Override
    public boolean supportsAsyncExecution() {
        return false;
    }
}
