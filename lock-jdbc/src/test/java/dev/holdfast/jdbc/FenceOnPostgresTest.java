package dev.holdfast.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import dev.holdfast.LockLostException;
import dev.holdfast.fixtures.PostgresServer;
import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;

/** The fence's rules on PostgreSQL are tested in lock-postgresql. This is about finding the way there. */
class FenceOnPostgresTest {
    /** Runs in a class loader of its own. */
    public record Application(DataSource database) implements Callable<Void> {
        @Override
        public Void call() throws Exception {
            assertThatThrownBy(() -> Class.forName("com.mysql.cj.jdbc.Driver"))
                    .isInstanceOf(ClassNotFoundException.class);
            JdbcFence fence = JdbcFence.on(database);
            try (Connection connection = database.getConnection()) {
                connection.setAutoCommit(false);
                fence.checkStrictly(connection, "report", 2);
                connection.commit();
                assertThatThrownBy(() -> fence.check(connection, "report", 1)).isInstanceOf(LockLostException.class);
            }
            return null;
        }
    }

    @Test
    void fenceWorksWithoutMySqlDriverAndLocksNameRequiredArtifact() throws Exception {
        List<URL> entries = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            if (!entry.isEmpty() && !entry.contains("mysql-connector-j")) {
                entries.add(new File(entry).toURI().toURL());
            }
        }
        try (PostgresServer server = PostgresServer.start();
                HikariDataSource pool = new HikariDataSource();
                URLClassLoader loader =
                        new URLClassLoader(entries.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
            pool.setJdbcUrl(server.url());
            Class<?> application = loader.loadClass(Application.class.getName());
            ((Callable<?>) application.getConstructor(DataSource.class).newInstance(pool)).call();

            assertThat(server.queryValue("SELECT token FROM holdfast.fence")).isEqualTo("2");
            assertThatThrownBy(() -> JdbcLocks.optimistic(pool)).hasMessageContaining("dev.holdfast:lock-postgresql");
        }
    }
}
