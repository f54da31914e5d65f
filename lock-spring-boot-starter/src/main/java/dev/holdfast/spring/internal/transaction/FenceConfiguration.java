package dev.holdfast.spring.internal.transaction;

import static dev.holdfast.spi.SharedLogger.LOGGER;

import dev.holdfast.LockUnavailableException;
import dev.holdfast.jdbc.JdbcFence;
import dev.holdfast.postgresql.PostgresFence;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnSingleCandidate;
import org.springframework.boot.sql.init.dependency.DependsOnDatabaseInitialization;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;

/**
 * The fence's bean: a {@link JdbcFence}, or with only lock-postgresql a {@link PostgresFence}. It is lazy, so that an
 * application with no use for it gets no table. It is created after migrations, because Flyway rejects a new schema that
 * already contains a table.
 */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(ConnectionHolder.class)
public final class FenceConfiguration {
    private FenceConfiguration() {}

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass({JdbcFence.class, ConnectionHolder.class})
    static final class Jdbc {
        private Jdbc() {}

        @Bean
        @Lazy
        @ConditionalOnMissingBean
        @ConditionalOnSingleCandidate(DataSource.class)
        @DependsOnDatabaseInitialization
        static JdbcFence holdfastFence(DataSource dataSource) {
            return openOnEachTarget(dataSource, JdbcFence::on);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass({PostgresFence.class, ConnectionHolder.class})
    @ConditionalOnMissingClass("dev.holdfast.jdbc.JdbcFence")
    static final class Postgres {
        private Postgres() {}

        @Bean
        @Lazy
        @ConditionalOnMissingBean
        @ConditionalOnSingleCandidate(DataSource.class)
        @DependsOnDatabaseInitialization
        static PostgresFence holdfastFence(DataSource dataSource) {
            return openOnEachTarget(dataSource, PostgresFence::on);
        }
    }

    private static <F> F openOnEachTarget(DataSource dataSource, Function<DataSource, F> open) {
        F fence = null;
        List<RuntimeException> failures = new ArrayList<>();
        for (DataSource target : streamTargets(dataSource).distinct().toList()) {
            try {
                F prepared = open.apply(target);
                fence = fence == null ? prepared : fence;
            } catch (LockUnavailableException e) {
                failures.add(e);
            }
        }
        if (fence == null) {
            throw failures.getFirst();
        }
        // One target may be a replica, or a tenant that is down, and the others must not wait for it.
        failures.forEach(
                e -> LOGGER.log(Level.WARNING, "A data source may lack the table holdfast_fence. " + e.getMessage()));
        return fence;
    }

    /** Returns every database that a transaction can be routed to, the default one first. */
    private static Stream<DataSource> streamTargets(DataSource dataSource) {
        if (dataSource instanceof AbstractRoutingDataSource routing) {
            List<DataSource> targets = Stream.concat(
                            Stream.ofNullable(routing.getResolvedDefaultDataSource()),
                            getResolvedTargets(routing).stream())
                    .flatMap(FenceConfiguration::streamTargets)
                    .toList();
            return targets.isEmpty() ? Stream.of(dataSource) : targets.stream();
        } else if (dataSource instanceof DelegatingDataSource wrapper && wrapper.getTargetDataSource() != null) {
            List<DataSource> targets =
                    streamTargets(wrapper.getTargetDataSource()).toList();
            // A wrapper around a single database may add the credentials.
            return targets.size() > 1 ? targets.stream() : Stream.of(dataSource);
        }
        return Stream.of(dataSource);
    }

    private static Collection<DataSource> getResolvedTargets(AbstractRoutingDataSource routing) {
        try {
            return routing.getResolvedDataSources().values();
        } catch (IllegalStateException ownRouting) {
            return List.of();
        }
    }
}
