package dev.holdfast.postgresql;

import dev.holdfast.LockOptions;
import dev.holdfast.fixtures.StubStoreContext;
import dev.holdfast.fixtures.TestOptions;
import java.time.Duration;

/** A stub context with a lease that no test outlasts. */
final class TestContext extends StubStoreContext {
    private final LockOptions options;

    TestContext(String clientId) {
        this(clientId, TestOptions.LONG_TIMEOUTS.withLease(Duration.ofMinutes(5)));
    }

    private TestContext(String clientId, LockOptions options) {
        super(clientId, options);
        this.options = options;
    }

    TestContext withNamespace(String namespace) {
        return new TestContext(clientId(), options.withNamespace(namespace));
    }

    TestContext withTimeout(Duration timeout) {
        return new TestContext(clientId(), options.withStoreTimeout(timeout));
    }
}
