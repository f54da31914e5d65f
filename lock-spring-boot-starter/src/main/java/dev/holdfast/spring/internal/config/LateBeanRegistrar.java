package dev.holdfast.spring.internal.config;

import dev.holdfast.spring.internal.reactive.ReactiveTransactionAdvisor;
import dev.holdfast.spring.internal.scheduling.JobScheduler;
import dev.holdfast.spring.internal.support.OptionalLibrary;
import dev.holdfast.spring.internal.transaction.FenceAdvisor;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.BeanDefinitionRegistryPostProcessor;
import org.springframework.beans.factory.support.RootBeanDefinition;

/** Registers the beans that must follow those of every configuration, since beans of equal order run in registration order. */
final class LateBeanRegistrar implements BeanDefinitionRegistryPostProcessor {

    @Override
    public void postProcessBeanDefinitionRegistry(BeanDefinitionRegistry registry) {
        register(registry, "holdfastJobScheduling", JobScheduler.JobSchedulerInstaller.class);
        if (OptionalLibrary.isFenceAvailable()) {
            register(registry, "holdfastFenceAdvisor", FenceAdvisor.class);
        }
        if (OptionalLibrary.REACTOR.isPresent() && OptionalLibrary.SPRING_TX.isPresent()) {
            register(registry, "holdfastReactiveTransactionAdvisor", ReactiveTransactionAdvisor.class);
        }
    }

    private static void register(BeanDefinitionRegistry registry, String name, Class<?> type) {
        if (!registry.containsBeanDefinition(name)) {
            RootBeanDefinition definition = new RootBeanDefinition(type);
            definition.setAutowireMode(RootBeanDefinition.AUTOWIRE_CONSTRUCTOR);
            definition.setRole(BeanDefinition.ROLE_INFRASTRUCTURE);
            registry.registerBeanDefinition(name, definition);
        }
    }
}
