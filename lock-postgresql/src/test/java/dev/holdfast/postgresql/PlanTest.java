package dev.holdfast.postgresql;

import static dev.holdfast.postgresql.Sandbox.claim;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.spi.LockStore;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A batch must find its own rows, whatever the planner knew of the table. */
class PlanTest {
    private static final int NAMES = 500;
    private static final String RENEW = """
            SELECT holdfast.change_all('renew', '', '{name 1,name 2}', '{a-1,a-2}', '{600000,600000}', 0)""";
    private static final String ROWS_READ = """
            SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'lock'""";
    private static final String EXTENDED = "holdfast.claim WHERE expires > now() + interval '9 minutes'";

    @AutoClose
    private final Sandbox sandbox = new Sandbox();

    private final LockStore store = sandbox.store(sandbox.url(), new TestContext("a"));

    @ParameterizedTest
    @ValueSource(ints = {2, NAMES})
    void renewalReadsNoRowsOfOtherNames(int namesWhenPlanned) throws SQLException {
        Connection session = sandbox.transaction();
        Sandbox.sql(session, "CALL holdfast.start(10000)");
        take(0, namesWhenPlanned);
        Sandbox.sql(session, RENEW);
        take(namesWhenPlanned, NAMES);
        long before = rowsRead(session);

        Sandbox.sql(session, RENEW);

        assertThat(rowsRead(session) - before).isBetween(2L, 10L);
    }

    @Test
    void renewalExtendsClaimAfterConcurrentRowUpdate() throws Exception {
        take(0, 2);
        Connection other = sandbox.transaction();
        Sandbox.sql(other, "UPDATE holdfast.lock SET since = now()");

        Sandbox.together(2, i -> () -> {
            if (i == 0) {
                return sandbox.sql(RENEW);
            }
            Sandbox.await().until(() -> sandbox.sessions("wait_event_type = 'Lock'") == 1);
            other.commit();
            return null;
        });

        assertThat(sandbox.count(EXTENDED)).isEqualTo(2);
    }

    private void take(int after, int last) {
        if (after < last) {
            store.claimAll(IntStream.rangeClosed(after + 1, last)
                    .mapToObj(i -> claim("a-" + i, "name " + i))
                    .toList());
        }
    }

    private static long rowsRead(Connection session) throws SQLException {
        return Long.parseLong(Sandbox.sql(session, ROWS_READ).get(0));
    }
}
