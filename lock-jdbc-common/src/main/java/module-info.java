/** What the MySQL and PostgreSQL backends share. It has no API for applications, and needs no driver. */
@SuppressWarnings("module") // Its readers are built after it.
module dev.holdfast.jdbc.common {
    requires transitive dev.holdfast;
    requires transitive java.sql;
    requires com.zaxxer.hikari;

    exports dev.holdfast.jdbc.common to
            dev.holdfast.jdbc,
            dev.holdfast.postgresql;
    exports dev.holdfast.jdbc.common.postgresql to
            dev.holdfast.jdbc,
            dev.holdfast.postgresql;
}
