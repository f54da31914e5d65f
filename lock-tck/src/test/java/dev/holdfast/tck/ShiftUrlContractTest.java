package dev.holdfast.tck;

import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;

/** Both kit classes on a memory store whose tokens are shifted. */
@Tag("slow")
class ShiftUrlContractTest extends LockContract {
    @Override
    protected StoreFixture fixture() {
        return new MemoryFixture("shift:" + (1L << 52) + ":memory:shifted");
    }

    @Nested
    class Coordination extends CoordinationContract {
        @Override
        protected StoreFixture fixture() {
            return ShiftUrlContractTest.this.fixture();
        }
    }
}
