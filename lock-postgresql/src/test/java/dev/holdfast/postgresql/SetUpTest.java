package dev.holdfast.postgresql;

import static dev.holdfast.postgresql.Sandbox.await;
import static dev.holdfast.postgresql.Sandbox.tokenOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.LockClient;
import dev.holdfast.LockOptions;
import dev.holdfast.LockUnavailableException;
import dev.holdfast.Locks;
import dev.holdfast.fixtures.PostgresServer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** URLs, the schema and rights. */
class SetUpTest {
    private static final Path SHIPPED = Path.of("src/main/resources/dev/holdfast/postgresql/schema.sql");
    private static final String SCHEMA = "pg_namespace WHERE nspname = 'holdfast'";

    @AutoClose
    private final Sandbox sandbox = new Sandbox();

    @ParameterizedTest
    @ValueSource(strings = {"read committed", "serializable"})
    void concurrentClientsCreateSchemaAndOneAcquiresLock(String isolation) throws Exception {
        sandbox.sql("ALTER DATABASE " + sandbox.database + " SET default_transaction_isolation = '" + isolation + "'");

        assertThat(Sandbox.together(10, i -> () -> {
                    PostgresFence.on(sandbox.pool(pool -> {}));
                    return sandbox.connect(sandbox.url())
                            .lock("first")
                            .tryAcquire()
                            .map(sandbox::own)
                            .isPresent();
                }))
                .containsOnlyOnce(true);
    }

    @Test
    void roleWithoutCreatePrivilegeGetsScriptNameAndItsGrantsSuffice() throws Exception {
        String url = sandbox.urlOfPlainRole();
        assertThatThrownBy(() -> sandbox.connect(url))
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining("dev/holdfast/postgresql/schema.sql");

        String file = Files.readString(SHIPPED);
        sandbox.sql(file);
        sandbox.sql(file);
        assertThatThrownBy(() -> sandbox.connect(url)).hasMessageContaining("Grant the role USAGE");
        for (String line :
                file.lines().filter(each -> each.startsWith("--   GRANT")).toList()) {
            sandbox.sql(line.substring(2).replace("TO app", "TO " + sandbox.database));
        }

        LockClient locks = sandbox.connect(url + "&clean-up-after=100ms");
        locks.job("report").tryStartAfter(Duration.ofHours(1)).orElseThrow().close();
        assertThat(locks.job("report").tryStartAfter(Duration.ofHours(1))).isEmpty();
        assertThat(locks.admin().check().server()).matches("PostgreSQL \\d+\\.\\d+");
        await().until(() -> sandbox.count("holdfast.lock") == 0);
    }

    @Test
    void schemaOwnerNeedsNoDatabasePrivilege() throws Exception {
        String url = sandbox.urlOfPlainRole();
        sandbox.sql("CREATE SCHEMA holdfast AUTHORIZATION " + sandbox.database);

        assertThat(tokenOf(sandbox.connect(url), "a")).isPositive();
    }

    @Test
    void adminOnlyClientCreatesNothing() throws SQLException {
        LockClient admin =
                sandbox.own(Locks.connect(sandbox.url(), LockOptions.defaults().withAdminOnly()));

        assertThat(admin.admin().list("", 10)).isEmpty();
        assertThat(admin.admin().inspect("a").holders()).isEmpty();
        assertThat(admin.admin().forceRelease("a", "no-such-claim")).isFalse();
        assertThat(admin.admin().lastStart("a")).isEmpty();
        assertThat(sandbox.count(SCHEMA)).isZero();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"DROP SCHEMA holdfast CASCADE", "DROP TABLE holdfast.lock CASCADE", "DROP PROCEDURE holdfast.run"
            })
    void droppedObjectsAreRecreatedAndTokensIncrease(String drop) throws Exception {
        LockClient locks = sandbox.connect(sandbox.url());
        long before = tokenOf(locks, "a");
        sandbox.sql(drop);

        assertThat(tokenOf(locks, "a")).isGreaterThan(before);
    }

    @ParameterizedTest
    @CsvSource({
        "UPDATE holdfast.state SET layout = 2; DROP PROCEDURE holdfast.run, have layout 2",
        "ALTER TABLE holdfast.queue SET UNLOGGED, ALTER TABLE holdfast.queue SET LOGGED"
    })
    void connectRejectsUnsafeSchema(String change, String message) throws SQLException {
        sandbox.connect(sandbox.url()).close();
        sandbox.sql(change);

        assertThatThrownBy(() -> sandbox.connect(sandbox.url()))
                .isInstanceOf(LockUnavailableException.class)
                .hasMessageContaining(message);
    }

    @Test
    void checkWarnsOfUnsafeSettings() throws SQLException {
        LockClient locks = sandbox.connect(sandbox.url() + "&poolsize=3");
        sandbox.sql("UPDATE holdfast.state SET floor = holdfast.micros(now() + interval '1 hour')");

        assertThat(locks.admin().check().warnings())
                .satisfiesExactlyInAnyOrder(
                        warning -> assertThat(warning).contains("Write pool-size"),
                        warning -> assertThat(warning).contains("clock has gone back"),
                        warning -> assertThat(warning).contains("fsync is off"));
    }

    @Test
    void equivalentUrlFormsShareLocks() {
        String place = sandbox.server.hostAndPort() + "/" + sandbox.database;
        String login = PostgresServer.USER + ":" + PostgresServer.PASSWORD + "@";
        assertThat(sandbox.connect(sandbox.url()).lock("a").tryAcquire().map(sandbox::own))
                .isPresent();

        assertThat(List.of(
                        "postgres://" + login + place,
                        "postgresql://" + login + place + "?ApplicationName=me@example",
                        " JDBC:PostgreSQL://" + place + "? User = postgres &PASSWORD=fixture%2Dsecret& Pool-Size = 1 "))
                .allSatisfy(url ->
                        assertThat(sandbox.connect(url).lock("a").tryAcquire()).isEmpty());
    }

    @Test
    void driverOptionNamesAreCaseInsensitive() {
        assertThatThrownBy(() -> sandbox.connect(sandbox.url().replace("sslmode=disable", "sslMode=require")))
                .hasMessageContaining("does not support SSL");
    }
}
