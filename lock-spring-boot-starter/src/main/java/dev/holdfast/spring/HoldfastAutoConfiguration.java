package dev.holdfast.spring;

import dev.holdfast.LockClient;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportSelector;
import org.springframework.core.type.AnnotationMetadata;

/**
 * Provides a {@link LockClient}, unless the application has its own, and enables the annotations. It is public so that
 * it can be excluded, or ordered against.
 */
@AutoConfiguration(afterName = "org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration")
@Import(HoldfastAutoConfiguration.ConfigurationSelector.class)
public final class HoldfastAutoConfiguration {
    HoldfastAutoConfiguration() {}

    /** Imports by name, because the internal packages depend on this package's annotations. */
    static final class ConfigurationSelector implements ImportSelector {
        @Override
        public String[] selectImports(AnnotationMetadata metadata) {
            return new String[] {
                "dev.holdfast.spring.internal.config.AnnotationConfiguration",
                "dev.holdfast.spring.internal.transaction.FenceConfiguration",
                "dev.holdfast.spring.internal.actuate.MonitoringConfiguration",
                "dev.holdfast.spring.internal.client.ClientConfiguration"
            };
        }
    }
}
