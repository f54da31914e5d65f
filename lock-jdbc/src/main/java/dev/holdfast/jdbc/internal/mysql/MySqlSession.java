package dev.holdfast.jdbc.internal.mysql;

import com.mysql.cj.MysqlConnection;
import java.sql.Connection;
import java.sql.SQLException;

/** The only use of Connector/J's internal session classes. JDBC has no equivalent; {@code MySqlSessionTest} pins them. */
public final class MySqlSession {
    private MySqlSession() {}

    /** Returns the transaction flag of the server's last response, without a round trip. False on another driver. */
    public static boolean isInTransaction(Connection connection) {
        try {
            return connection.isWrapperFor(MysqlConnection.class)
                    && connection
                            .unwrap(MysqlConnection.class)
                            .getSession()
                            .getServerSession()
                            .inTransactionOnServer();
        } catch (SQLException | RuntimeException | NoClassDefFoundError _) {
            return false;
        }
    }
}
