package dev.holdfast.spring.internal.config;

import dev.holdfast.spring.internal.aop.LockAdvisor;
import dev.holdfast.spring.internal.aop.LockExecutor;
import dev.holdfast.spring.internal.aop.LockInterceptor;
import dev.holdfast.spring.internal.aop.ProxyValidator;
import dev.holdfast.spring.internal.client.ClientLookup;
import dev.holdfast.spring.internal.hold.ThreadHoldRegistry;
import dev.holdfast.spring.internal.lifecycle.ActiveCallTracker;
import dev.holdfast.spring.internal.lifecycle.ElectionLifecycle;
import dev.holdfast.spring.internal.lifecycle.ShutdownOrder;
import dev.holdfast.spring.internal.metadata.LockedMethodRegistry;
import dev.holdfast.spring.internal.metadata.LockingAnnotation;
import dev.holdfast.spring.internal.scheduling.JobInterceptor;
import dev.holdfast.spring.internal.scheduling.StandbyThreadRegistry;
import dev.holdfast.spring.internal.transaction.TransactionHoldBinder;
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotationMetadata;
import org.springframework.transaction.ConfigurableTransactionManager;

/** The infrastructure beans behind the annotations. */
@Configuration(proxyBeanMethods = false)
@Import(AnnotationConfiguration.AutoProxyRegistrar.class)
final class AnnotationConfiguration {
    private AnnotationConfiguration() {}

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static LockedMethodRegistry holdfastLockedMethods(ConfigurableListableBeanFactory beans, Environment environment) {
        return new LockedMethodRegistry(beans, environment);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static LateBeanRegistrar holdfastLateBeanRegistrar() {
        return new LateBeanRegistrar();
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static ProxyValidator holdfastProxyValidator(ConfigurableListableBeanFactory beans, LockedMethodRegistry methods) {
        return new ProxyValidator(beans, methods);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static ClientLookup holdfastClientLookup(BeanFactory beans) {
        return new ClientLookup(beans);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static ThreadHoldRegistry holdfastThreadHolds() {
        return new ThreadHoldRegistry();
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static LockExecutor holdfastLockExecutor(
            ClientLookup client, ThreadHoldRegistry threadHolds, ActiveCallTracker activeCalls) {
        return new LockExecutor(client, threadHolds, activeCalls);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static StandbyThreadRegistry holdfastStandbyThreads(ApplicationContext context) {
        return new StandbyThreadRegistry(context);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static JobInterceptor holdfastJobs(
            BeanFactory beans,
            LockedMethodRegistry methods,
            ClientLookup client,
            LockExecutor executor,
            ThreadHoldRegistry threadHolds,
            ActiveCallTracker activeCalls,
            StandbyThreadRegistry standbyThreads) {
        return new JobInterceptor(
                new LockInterceptor(LockingAnnotation.RUN_ONCE, methods, client, executor),
                threadHolds,
                activeCalls,
                standbyThreads,
                beans.getBeanProvider(JobInterceptor.SkipCounters.class));
    }

    // The outermost advisor is declared first. That decides the order if the transaction advisor leaves no three
    // values.
    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static LockAdvisor holdfastJobAdvisor(BeanFactory beans, JobInterceptor interceptor) {
        return new LockAdvisor(beans, LockingAnnotation.RUN_ONCE, interceptor);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static LockAdvisor holdfastPermitAdvisor(
            BeanFactory beans, LockedMethodRegistry methods, ClientLookup client, LockExecutor executor) {
        return new LockAdvisor(
                beans,
                LockingAnnotation.WITH_PERMIT,
                new LockInterceptor(LockingAnnotation.WITH_PERMIT, methods, client, executor));
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static LockAdvisor holdfastAdvisor(
            BeanFactory beans, LockedMethodRegistry methods, ClientLookup client, LockExecutor executor) {
        return new LockAdvisor(
                beans,
                LockingAnnotation.WITH_LOCK,
                new LockInterceptor(LockingAnnotation.WITH_LOCK, methods, client, executor));
    }

    @Bean
    @Lazy(false)
    static ElectionLifecycle holdfastElections(ConfigurableApplicationContext context, ClientLookup client) {
        return new ElectionLifecycle(context, client);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static ActiveCallTracker holdfastActiveCalls(ConfigurableListableBeanFactory beans) {
        return new ActiveCallTracker(beans);
    }

    @Bean
    static ShutdownOrder holdfastShutdownOrder(ConfigurableListableBeanFactory beans, LockedMethodRegistry methods) {
        return new ShutdownOrder(beans, methods);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(ConfigurableTransactionManager.class)
    static final class WithTransactions {
        private WithTransactions() {}

        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static TransactionHoldBinder holdfastTransactions() {
            return new TransactionHoldBinder();
        }
    }

    /** Without this, {@code spring.aop.auto=false} would silently disable the locks. */
    static final class AutoProxyRegistrar implements ImportBeanDefinitionRegistrar {
        @Override
        public void registerBeanDefinitions(AnnotationMetadata metadata, BeanDefinitionRegistry registry) {
            AopConfigUtils.registerAutoProxyCreatorIfNecessary(registry);
        }
    }
}
