package dev.holdfast.jdbc.common;

/** The category of a database error, which decides whether the statement is retried. */
public enum FailureKind {
    MISSING_TABLE,
    /** The user lacks a privilege on a table. */
    DENIED,
    /** The statement conflicted with another transaction, and had no effect. */
    CONFLICT,
    /** The connection closed or timed out, so the result of its last statement is unknown. */
    DISCONNECTED,
    /** The server is not the primary, or no longer is. The statement had no effect. */
    READ_ONLY,
    /** The server has autocommit off, or a transaction open, though the driver has autocommit on. Nothing was committed. */
    MANUAL_COMMIT,
    OTHER
}
