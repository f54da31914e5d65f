package dev.holdfast.shedlock;

import org.junit.jupiter.api.Tag;

@Tag("slow")
class MemoryTest extends AbstractProviderTest {
    @Override
    String getStoreUrl() {
        return "memory:shedlock";
    }
}
