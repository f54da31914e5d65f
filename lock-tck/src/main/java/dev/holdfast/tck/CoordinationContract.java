package dev.holdfast.tck;

import dev.holdfast.tck.internal.runner.CheckCatalog;
import dev.holdfast.tck.internal.runner.DynamicTestFactory;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/**
 * Checks the rules for jobs, elections, semaphores and marks, sections 12 to 15 of the contract, against one backend. It
 * takes the same {@link StoreFixture} and system properties as {@link LockContract}:
 *
 * <pre>{@code
 * class AcmeCoordinationTest extends CoordinationContract {
 *     protected StoreFixture fixture() {
 *         return () -> "acme://localhost:4000";
 *     }
 * }
 * }</pre>
 *
 * <p>On a store without marks, the checks of jobs and marks are skipped, except that a job must be refused. Both classes
 * restart the server if the fixture can, so they must not use one server at the same time.
 */
public abstract class CoordinationContract {

    /** Creates the test. */
    protected CoordinationContract() {}

    /** Describes the store, which is running. The kit calls this once, after any {@code @BeforeAll} methods. */
    protected abstract StoreFixture fixture() throws Exception;

    @TestFactory
    final Stream<DynamicTest> contract() throws Exception {
        return DynamicTestFactory.createTests(
                CheckCatalog.COORDINATION, getClass(), () -> new FixtureAdapter(fixture()));
    }
}
