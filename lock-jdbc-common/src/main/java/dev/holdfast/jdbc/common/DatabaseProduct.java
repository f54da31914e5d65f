package dev.holdfast.jdbc.common;

import java.sql.SQLException;

/** The database product, as the JDBC driver reports it. */
public enum DatabaseProduct {
    /** MySQL or MariaDB. */
    MYSQL,
    POSTGRESQL,
    H2,
    OTHER;

    public static DatabaseProduct detect(BorrowedConnection connection) throws SQLException {
        return switch (connection.getProductName()) {
            case "MySQL", "MariaDB" -> MYSQL;
            case "PostgreSQL" -> POSTGRESQL;
            case "H2" -> H2;
            default -> OTHER;
        };
    }
}
