package dev.holdfast.postgresql;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.LockOptions;
import dev.holdfast.LockUnavailableException;
import java.lang.reflect.Proxy;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;

class ConnectTimeoutTest {
    @Test
    void connectFailsAtConnectTimeoutWhenDataSourceBlocks() {
        CountDownLatch testEnded = new CountDownLatch(1);
        DataSource blocking = (DataSource) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {DataSource.class}, (_, method, _) -> {
                    if (method.getName().equals("getConnection")) {
                        testEnded.await();
                    }
                    throw new SQLException("Unsupported method: " + method.getName());
                });
        LockOptions options = LockOptions.defaults().withConnectTimeout(Duration.ofSeconds(1));
        try {
            assertThatThrownBy(() -> PostgresLocks.connect(blocking, options))
                    .isInstanceOf(LockUnavailableException.class)
                    .hasMessageContaining("did not respond within connect-timeout=1");
        } finally {
            testEnded.countDown();
        }
    }
}
