package dev.holdfast.spring.internal.client;

import dev.holdfast.LockClient;
import dev.holdfast.LockListener;
import dev.holdfast.LockOptions;
import java.util.List;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.sql.init.dependency.DependsOnDatabaseInitialization;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.env.Environment;

/** The client's beans. */
@Configuration(proxyBeanMethods = false)
@EnableConfigurationProperties(HoldfastProperties.class)
final class ClientConfiguration {
    static final String OPTIONS_BEAN = "holdfastLockOptions";

    private ClientConfiguration() {}

    /** An application's own client may use it too. It is injected by name, so that no other options can replace it. */
    @Bean(name = OPTIONS_BEAN, defaultCandidate = false)
    static LockOptions holdfastLockOptions(HoldfastProperties properties, ObjectProvider<LockListener> listenerBeans) {
        List<LockListener> listeners = listenerBeans.orderedStream().toList();
        LockOptions options = properties.toLockOptions();
        return listeners.isEmpty() ? options : options.withListener(new CompositeLockListener(listeners));
    }

    /** Not lazy, so that it always logs which store is used. */
    @Bean
    @Lazy(false)
    static ClientFactory holdfastClientFactory(
            HoldfastProperties properties, ConfigurableListableBeanFactory beans, Environment environment) {
        return new ClientFactory(properties, beans, environment);
    }

    /** Created after migrations, because Flyway rejects a new schema that already contains the lock tables. */
    @Bean(ClientFactory.CLIENT_BEAN)
    @ConditionalOnMissingBean
    @DependsOnDatabaseInitialization
    static LockClient holdfastLockClient(ClientFactory factory, @Qualifier(OPTIONS_BEAN) LockOptions options) {
        return factory.connect(options);
    }
}
