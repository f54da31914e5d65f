package dev.holdfast.jdbc;

import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import java.sql.SQLException;
import java.util.List;
import javax.sql.DataSource;

class OptimisticContractTest extends MySqlContract {

    @Override
    String locking() {
        return "optimistic";
    }

    @Override
    List<String> tablesOfNames() {
        return List.of("holdfast_lock");
    }

    @Override
    LockClient connect(DataSource dataSource, LockOptions options) {
        return JdbcLocks.optimistic(dataSource, options);
    }

    @Override
    public void dropClaim(String namespace, String name) throws SQLException {
        sandbox.sql("DELETE FROM holdfast_lock WHERE namespace = ? AND name = ?", namespace, name);
    }
}
