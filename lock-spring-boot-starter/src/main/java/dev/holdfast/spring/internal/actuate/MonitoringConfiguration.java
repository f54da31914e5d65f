package dev.holdfast.spring.internal.actuate;

import dev.holdfast.spring.internal.client.ClientLookup;
import dev.holdfast.spring.internal.metadata.LockedMethodRegistry;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Meters, health and the endpoint, each only with its library. */
@Configuration(proxyBeanMethods = false)
public final class MonitoringConfiguration {

    private MonitoringConfiguration() {}

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "io.micrometer.core.instrument.MeterRegistry")
    static final class WithMicrometer {
        /** With no registry bean, the meters go to an empty composite, which records nothing. */
        @Bean
        LockMeters holdfastMeters(ObjectProvider<MeterRegistry> registry, LockedMethodRegistry methods) {
            return new LockMeters(registry.getIfUnique(CompositeMeterRegistry::new), methods);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(
            name = "org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint")
    static final class WithActuator {
        @Bean
        @ConditionalOnAvailableEndpoint
        LocksEndpoint holdfastEndpoint(BeanFactory beans) {
            return new LocksEndpoint(ClientLookup.find(beans));
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(
            name = "org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator")
    static final class WithHealth {
        @Bean
        @ConditionalOnMissingBean(name = "holdfastHealthIndicator")
        @org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator("holdfast")
        LockHealthIndicator holdfastHealthIndicator(BeanFactory beans) {
            return new LockHealthIndicator(ClientLookup.find(beans));
        }
    }
}
