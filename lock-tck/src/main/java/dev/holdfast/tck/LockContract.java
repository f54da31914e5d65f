package dev.holdfast.tck;

import dev.holdfast.tck.internal.runner.CheckCatalog;
import dev.holdfast.tck.internal.runner.DynamicTestFactory;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/**
 * Checks the rules for locks, sections 1 to 11 of the contract, against one backend. {@link CoordinationContract} checks
 * the rest. Extend it in a test, and return a {@link StoreFixture}:
 *
 * <pre>{@code
 * class AcmeStoreTest extends LockContract {
 *     protected StoreFixture fixture() {
 *         return () -> "acme://localhost:4000";
 *     }
 * }
 * }</pre>
 *
 * <p>The checks run concurrently on the kit's own threads, and JUnit shows each as a test whose name starts with its
 * rule's number. These system properties change a run:
 *
 * <ul>
 *   <li>{@code holdfast.tck.rules}: the rules or sections to check, such as {@code 6.3} or {@code 4,5.1}; all by default.
 *   <li>{@code holdfast.tck.stretch}: a factor from 1 to 20 for leases and time bounds, for a slow machine.
 *   <li>{@code holdfast.tck.threads}: {@code virtual} or {@code platform}; platform by default.
 *   <li>{@code holdfast.tck.reports}: the directory for the report; {@code target/holdfast-tck} by default.
 * </ul>
 */
public abstract class LockContract {

    /** Creates the test. */
    protected LockContract() {}

    /** Describes the store, which is running. The kit calls this once, after any {@code @BeforeAll} methods. */
    protected abstract StoreFixture fixture() throws Exception;

    @TestFactory
    final Stream<DynamicTest> contract() throws Exception {
        return DynamicTestFactory.createTests(CheckCatalog.LOCKS, getClass(), () -> new FixtureAdapter(fixture()));
    }
}
