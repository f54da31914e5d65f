package dev.holdfast.spring.internal.lifecycle;

import dev.holdfast.Candidate;
import dev.holdfast.Election;
import dev.holdfast.spi.LockNames;
import dev.holdfast.spring.Elect;
import dev.holdfast.spring.internal.client.ClientLookup;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.ApplicationListener;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.ApplicationContextEvent;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.core.Ordered;

/**
 * Enters the {@link Elect} beans in their elections. The last phase of the life cycle is not enough for that, as it is also the
 * default of the beans that a leader may use. So they join after every phase has started, and leave before any stops.
 */
public final class ElectionLifecycle
        implements SmartInitializingSingleton, SmartLifecycle, ApplicationListener<ContextClosedEvent>, Ordered {
    private final ConfigurableApplicationContext context;
    private final ClientLookup client;

    // Guarded by this.
    private final Map<String, Candidate> candidates = new LinkedHashMap<>();
    private final List<Election> elections = new ArrayList<>();
    private boolean refreshed;
    private boolean running;

    public ElectionLifecycle(ConfigurableApplicationContext context, ClientLookup client) {
        this.context = context;
        this.client = client;
    }

    @Override
    public synchronized void afterSingletonsInstantiated() {
        ConfigurableListableBeanFactory beans = context.getBeanFactory();
        // The class of a lazy bean, and so its annotation, may be unknown until it is created.
        beans.getBeansOfType(Candidate.class, false, false);
        for (String bean : beans.getBeanNamesForType(Object.class, true, false)) {
            Elect elect = beans.findAnnotationOnBean(bean, Elect.class, false);
            if (elect != null) {
                try {
                    addCandidate(
                            bean,
                            context.getEnvironment()
                                    .resolveRequiredPlaceholders(elect.value())
                                    .strip());
                } catch (IllegalArgumentException e) {
                    throw new IllegalStateException("@Elect on the bean '" + bean + "': " + e.getMessage(), e);
                }
            }
        }
        context.addApplicationListener(new RefreshListener());
    }

    private void addCandidate(String bean, String election) {
        if (!context.isSingleton(bean)) {
            throw new IllegalArgumentException("it must be a singleton");
        } else if (!(context.getBean(bean) instanceof Candidate candidate)) {
            throw new IllegalArgumentException("it must implement " + Candidate.class.getName());
        } else if (candidates.putIfAbsent(LockNames.requireValid("The election's name", election), candidate) != null) {
            throw new IllegalArgumentException("another bean is a candidate in the election \"" + election
                    + "\", and only one of the two would lead. Give each a name of its own");
        }
    }

    /** A listener of its own, since it must run last, and the one for shutdown first. */
    private final class RefreshListener implements ApplicationListener<ContextRefreshedEvent> {
        @Override
        public void onApplicationEvent(ContextRefreshedEvent event) {
            if (isFromOwnContext(event)) {
                synchronized (ElectionLifecycle.this) {
                    refreshed = true;
                    start();
                }
            }
        }

        @Override
        public boolean supportsAsyncExecution() {
            return false;
        }
    }

    @Override
    public void onApplicationEvent(ContextClosedEvent event) {
        if (isFromOwnContext(event)) {
            stop();
        }
    }

    /** A child context's events come here too. */
    private boolean isFromOwnContext(ApplicationContextEvent event) {
        return event.getApplicationContext().equals(context);
    }

    @Override
    public synchronized void start() {
        if (refreshed && !running) {
            running = true;
            candidates.forEach((name, candidate) -> elections.add(client.get().elect(name, candidate)));
        }
    }

    @Override
    public void stop() {
        List<Election> closing;
        synchronized (this) {
            running = false;
            closing = List.copyOf(elections);
            elections.clear();
        }
        closing.forEach(Election::close);
    }

    @Override
    public synchronized boolean isRunning() {
        return running;
    }

    /** Before the executors are notified of the shutdown, and reject a leader's last tasks. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public boolean supportsAsyncExecution() {
        return false;
    }
}
