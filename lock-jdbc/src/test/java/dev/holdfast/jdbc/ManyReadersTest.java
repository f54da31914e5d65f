package dev.holdfast.jdbc;

import static dev.holdfast.jdbc.Sandbox.WAIT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.Hold;
import dev.holdfast.LockTimeoutException;
import dev.holdfast.Locks;
import dev.holdfast.fixtures.MySqlServer;
import java.sql.Connection;
import java.sql.ResultSet;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
@Isolated("It needs the default store timeout to be enough")
class ManyReadersTest {

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void readersBlockedByWriterTimeOutAsBusyWithFewWrites(boolean threadEach) throws Exception {
        try (MySqlServer server = MySqlServer.start("--log-bin=binlog", "--binlog-format=ROW", "--sync-binlog=0");
                Sandbox sandbox = new Sandbox(server);
                Hold writer = sandbox.connect("optimistic").lock("job").acquire(WAIT)) {
            var lock = sandbox.own(Locks.connect(sandbox.url()))
                    .readWriteLock("job")
                    .readLock();
            Duration wait = Duration.ofSeconds(20);

            List<Future<Hold>> readers = IntStream.range(0, 1_500)
                    .mapToObj(i -> threadEach ? Sandbox.start(() -> lock.acquire(wait)) : lock.acquireAsync(wait))
                    .toList();

            for (Future<Hold> reader : readers) {
                assertThatThrownBy(reader::get).cause().isInstanceOf(LockTimeoutException.class);
            }
            long written = 0;
            try (Connection connection = sandbox.connection();
                    ResultSet logs = connection.createStatement().executeQuery("SHOW BINARY LOGS")) {
                while (logs.next()) {
                    written += logs.getLong(2);
                }
            }
            assertThat(written).isLessThan(150_000_000);
        }
    }
}
