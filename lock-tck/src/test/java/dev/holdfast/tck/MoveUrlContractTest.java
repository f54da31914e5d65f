package dev.holdfast.tck;

import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;

/** Both contract classes on a {@code move:} URL with two memory stores. */
@Tag("slow")
class MoveUrlContractTest extends LockContract {
    @Override
    protected StoreFixture fixture() {
        return new MemoryFixture("move:" + (1L << 52) + ":memory:new?from-url=memory%3Aold");
    }

    @Nested
    class Coordination extends CoordinationContract {
        @Override
        protected StoreFixture fixture() {
            return MoveUrlContractTest.this.fixture();
        }
    }
}
