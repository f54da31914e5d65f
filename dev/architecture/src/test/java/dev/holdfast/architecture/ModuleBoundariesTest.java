package dev.holdfast.architecture;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.lang.ArchRule;
import com.tngtech.archunit.lang.conditions.ArchConditions;
import dev.holdfast.Locks;
import dev.holdfast.architecture.cycle.CycleEnd;
import dev.holdfast.spi.StoreFactory;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/**
 * Checks the dependencies of every module's main classes. The compiler checks exports only where there is a module
 * descriptor.
 */
class ModuleBoundariesTest {
    /** Each package is one slice, so a cycle between a package and its subpackage counts too. */
    private static final ArchRule NO_PACKAGE_CYCLES = slices().matching("dev.(**)")
            .should()
            .beFreeOfCycles()
            // The SPI returns the API's types, and the overload Locks.connect(StoreFactory, LockOptions) takes one of
            // the SPI's. The manual shows both, so removing this edge would break third-party backends.
            .ignoreDependency(Locks.class, StoreFactory.class);

    private static List<Path> modules;
    private static JavaClasses mainClasses;

    @BeforeAll
    static void importMainClasses() throws IOException {
        Path checkout = Path.of("../..").toRealPath();
        modules = Stream.of(checkout, checkout.resolve("dev"))
                .flatMap(parent -> Stream.of(parent.toFile().listFiles()))
                .map(File::toPath)
                .filter(directory -> Files.isDirectory(directory.resolve("src/main/java")))
                .toList();
        assertThat(modules)
                .isNotEmpty()
                .allMatch(
                        ModuleBoundariesTest::isOnClassPath,
                        "is a dependency in dev/architecture/pom.xml, and -am is on");
        mainClasses = new ClassFileImporter()
                .importPaths(modules.stream()
                        .map(ModuleBoundariesTest::getClassesDirectory)
                        .toList());
    }

    @Test
    void noModuleUsesInternalPackageOfAnotherModule() {
        classes()
                .should(ArchConditions.onlyHaveDependenciesWhere(DescribedPredicate.describe(
                        "an internal class is in the same module", ModuleBoundariesTest::isAllowedDependency)))
                .check(mainClasses);
    }

    @Test
    void packagesAreFreeOfCycles() {
        NO_PACKAGE_CYCLES.check(mainClasses);
    }

    @Test
    void cycleRuleFailsForPackageAndSubpackageThatUseEachOther() {
        JavaClasses cyclicClasses = new ClassFileImporter().importClasses(CycleStart.class, CycleEnd.class);

        assertThatThrownBy(() -> NO_PACKAGE_CYCLES.check(cyclicClasses))
                .isInstanceOf(AssertionError.class)
                .hasMessageContainingAll("Cycle detected", "CycleStart", "CycleEnd");
    }

    private static boolean isAllowedDependency(Dependency dependency) {
        JavaClass target = dependency.getTargetClass().getBaseComponentType();
        return !JavaClass.Predicates.resideInAPackage("dev.holdfast..internal..")
                        .test(target)
                || findModule(target).equals(findModule(dependency.getOriginClass()));
    }

    private static Path findModule(JavaClass type) {
        Path file = Path.of(type.getSource().orElseThrow().getUri());
        return modules.stream().filter(file::startsWith).findFirst().orElseThrow();
    }

    /** Maven builds a module before this one only if it is a dependency. Any other's classes could be stale or absent. */
    private static boolean isOnClassPath(Path module) {
        return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                .anyMatch(entry -> Path.of(entry).startsWith(module));
    }

    private static Path getClassesDirectory(Path module) {
        return module.resolve("target/classes");
    }
}
