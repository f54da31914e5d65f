package dev.holdfast.jdbc;

import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import java.sql.SQLException;
import java.util.List;
import javax.sql.DataSource;

class PessimisticContractTest extends MySqlContract {

    @Override
    String locking() {
        return "pessimistic";
    }

    @Override
    List<String> tablesOfNames() {
        return List.of("holdfast_lock", "holdfast_row", "holdfast_claim");
    }

    @Override
    LockClient connect(DataSource dataSource, LockOptions options) {
        return JdbcLocks.pessimistic(dataSource, options);
    }

    @Override
    public boolean dropsClaimsWithConnection() {
        return true;
    }

    @Override
    public void dropClaim(String namespace, String name) throws SQLException {
        sandbox.sql("KILL "
                + sandbox.number(
                        "SELECT IS_USED_LOCK(badge) FROM holdfast_claim WHERE namespace = ? AND name = ?",
                        namespace,
                        name));
    }
}
