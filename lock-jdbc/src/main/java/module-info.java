/** Locks on MySQL and MariaDB, and a fence for the application's own tables. */
module dev.holdfast.jdbc {
    requires transitive dev.holdfast;
    requires transitive java.sql;
    requires dev.holdfast.jdbc.common;
    requires mysql.connector.j;

    // The driver is an automatic module, so it cannot ask for this itself.
    requires java.naming;

    exports dev.holdfast.jdbc;

    provides dev.holdfast.spi.LockProvider with
            dev.holdfast.jdbc.internal.MySqlProvider;
}
