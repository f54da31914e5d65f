package dev.holdfast.spring.internal.lifecycle;

import dev.holdfast.LockClient;
import dev.holdfast.spring.internal.metadata.LockedMethodRegistry;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.ApplicationListener;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.scheduling.TaskScheduler;

/**
 * Makes Spring close the client last. The web server and most executors drain before any bean is destroyed. An executor that is
 * set to await termination drains only when it is destroyed itself, so Spring is told that it depends on the client.
 */
public final class ShutdownOrder implements ApplicationListener<ContextClosedEvent> {
    private final ConfigurableListableBeanFactory beans;
    private final LockedMethodRegistry methods;

    public ShutdownOrder(ConfigurableListableBeanFactory beans, LockedMethodRegistry methods) {
        this.beans = beans;
        this.methods = methods;
    }

    @Override
    public void onApplicationEvent(ContextClosedEvent event) {
        for (String client : beans.getBeanNamesForType(LockClient.class, false, false)) {
            Set<String> clientDependencies = new HashSet<>();
            addWithDependencies(client, clientDependencies);
            for (String name : beans.getSingletonNames()) {
                if (!clientDependencies.contains(name) && mayLock(beans.getSingleton(name))) {
                    beans.registerDependentBean(client, name);
                }
            }
        }
    }

    @Override
    public boolean supportsAsyncExecution() {
        return false;
    }

    private boolean mayLock(@Nullable Object bean) {
        return bean instanceof Executor || bean instanceof TaskScheduler || (bean != null && methods.hasLocks(bean));
    }

    private void addWithDependencies(String name, Set<String> found) {
        if (found.add(name)) {
            for (String dependency : beans.getDependenciesForBean(name)) {
                addWithDependencies(dependency, found);
            }
        }
    }
}
