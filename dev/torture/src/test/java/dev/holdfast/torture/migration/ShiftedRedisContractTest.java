package dev.holdfast.torture.migration;

import dev.holdfast.tck.CoordinationContract;
import dev.holdfast.tck.LockContract;
import dev.holdfast.tck.StoreFixture;
import java.net.InetSocketAddress;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.parallel.Isolated;

/** Runs both contracts on {@code shift:N:redis://...}. */
@Tag("slow")
@Isolated("The kit measures time, and runs its own checks concurrently")
class ShiftedRedisContractTest extends LockContract {
    private static MigratingRedisFixture stores;

    @BeforeAll
    static void start() {
        stores = new MigratingRedisFixture() {
            @Override
            String wrapUrl(String redisUrl) {
                return "shift:" + TOKEN_OFFSET + ":" + redisUrl;
            }

            @Override
            public InetSocketAddress serverAddress() {
                return redis.address();
            }
        };
    }

    @AfterAll
    static void stop() {
        stores.close();
    }

    @Override
    protected StoreFixture fixture() {
        return stores;
    }

    @Nested
    class CoordinationWorkers extends CoordinationContract {
        @Override
        protected StoreFixture fixture() {
            return stores;
        }
    }
}
