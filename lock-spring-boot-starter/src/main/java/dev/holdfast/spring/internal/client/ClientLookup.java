package dev.holdfast.spring.internal.client;

import dev.holdfast.LockClient;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.NoUniqueBeanDefinitionException;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.util.function.SingletonSupplier;

/**
 * Finds the client that the annotations use, and that monitoring reports on. Advisors are created before post-processing is
 * ready, which is too early for the client and its data source.
 */
public final class ClientLookup implements SmartInitializingSingleton {
    private final SingletonSupplier<LockClient> client;

    public ClientLookup(BeanFactory beans) {
        client = SingletonSupplier.of(() -> find(beans));
    }

    public static LockClient find(BeanFactory beans) {
        try {
            return beans.getBean(LockClient.class);
        } catch (NoUniqueBeanDefinitionException e) {
            throw ClientFactory.newAmbiguousClientException(e);
        }
    }

    public LockClient get() {
        return client.obtain();
    }

    /** Connects even under lazy initialization, and keeps the client for shutdown, when beans cannot be looked up. */
    @Override
    public void afterSingletonsInstantiated() {
        get();
    }
}
