package dev.holdfast.jdbc.common;

import dev.holdfast.spi.StoreException;
import java.sql.SQLException;

/** Classifies and translates the errors of one database product. */
public interface SqlErrorTranslator {
    FailureKind classify(SQLException e);

    /** Returns the failure as users see it, with a remedy if one is known. */
    StoreException translate(SQLException e);
}
