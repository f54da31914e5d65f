package dev.holdfast.internal;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.holdfast.internal.lock.LockEngine;
import org.junit.jupiter.api.Test;

/** The arrows of {@code docs/architecture.md}. */
class LayersTest {
    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("dev.holdfast.internal");

    @Test
    void eachLayerDependsOnlyOnLowerLayers() {
        layeredArchitecture()
                .consideringOnlyDependenciesInLayers()
                .ensureAllClassesAreContainedInArchitecture()
                .layer("bootstrap")
                .definedBy("..internal.bootstrap")
                .layer("connect")
                .definedBy("..internal.connect")
                .layer("client")
                .definedBy("..internal.client", "..internal.job", "..internal.election", "..internal.semaphore")
                .layer("migration")
                .definedBy("..internal.migration")
                .layer("engine")
                .definedBy("..internal.lock", "..internal.event")
                .layer("dispatch")
                .definedBy("..internal.dispatch")
                .layer("concurrent")
                .definedBy("..internal.concurrent")
                .layer("memory")
                .definedBy("..internal.memory")
                .layer("util")
                .definedBy("..internal.util")
                .whereLayer("bootstrap")
                .mayNotBeAccessedByAnyLayer()
                .whereLayer("connect")
                .mayOnlyAccessLayers("client", "util")
                .whereLayer("client")
                .mayOnlyAccessLayers("engine", "dispatch", "concurrent", "util")
                .whereLayer("migration")
                .mayOnlyAccessLayers("connect", "client", "engine", "dispatch", "util")
                .whereLayer("engine")
                .mayOnlyAccessLayers("dispatch", "concurrent", "util")
                .whereLayer("dispatch")
                .mayOnlyAccessLayers("concurrent", "util")
                .whereLayer("concurrent")
                .mayOnlyAccessLayers("util")
                .whereLayer("memory")
                .mayOnlyAccessLayers("util")
                .whereLayer("util")
                .mayNotAccessAnyLayer()
                .check(CLASSES);
    }

    @Test
    void componentsAndFeaturesDoNotDependOnLockEngine() {
        noClasses()
                .that()
                .resideInAnyPackage("..internal.lock", "..internal.job", "..internal.election", "..internal.semaphore")
                .and()
                .doNotBelongToAnyOf(LockEngine.class)
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(LockEngine.class)
                .check(CLASSES);
    }
}
