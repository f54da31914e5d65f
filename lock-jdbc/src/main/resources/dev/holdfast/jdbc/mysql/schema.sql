-- Holdfast's tables for MySQL and MariaDB, layout 1.
-- A client creates those that it lacks. If its user may not, run this file in the database, and grant that user
-- SELECT, INSERT, UPDATE and DELETE on the tables.
--
-- Names are binary, because every text collation compares some distinct names as equal.
-- Times are microseconds since 1970 by the server's clock.

-- Both variants: which of them a namespace uses, and a bound on the tokens of its rows that were cleaned up.
CREATE TABLE IF NOT EXISTS holdfast_namespace (
    namespace   VARBINARY(128) NOT NULL PRIMARY KEY,
    layout      INT            NOT NULL,
    locking     VARCHAR(16)    COLLATE ascii_general_ci NOT NULL,
    token_floor BIGINT         NOT NULL
) ENGINE = InnoDB;

-- Both variants allocate tokens from the version, which every change raises to at least the time.
-- The optimistic one also keeps its queue here, as "[id expiry mode token arrival client]" for each claim.
-- No claim outlives expires_at.
CREATE TABLE IF NOT EXISTS holdfast_lock (
    namespace  VARBINARY(128) NOT NULL,
    name       VARBINARY(512) NOT NULL,
    version    BIGINT         NOT NULL,
    expires_at BIGINT         NOT NULL,
    queue      MEDIUMBLOB     NOT NULL,
    PRIMARY KEY (namespace, name)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;

-- Pessimistic: the rows that holders lock.
CREATE TABLE IF NOT EXISTS holdfast_row (
    namespace VARBINARY(128) NOT NULL,
    name      VARBINARY(512) NOT NULL,
    PRIMARY KEY (namespace, name)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;

-- Pessimistic: holders and waiters. These rows are never committed, so they disappear with their connection,
-- and only READ UNCOMMITTED shows them. The stage is 0 in the queue, 1 at its head and 2 for a holder.
CREATE TABLE IF NOT EXISTS holdfast_claim (
    namespace  VARBINARY(128) NOT NULL,
    name       VARBINARY(512) NOT NULL,
    id         VARBINARY(40)  NOT NULL,
    badge      VARCHAR(64)    COLLATE ascii_general_ci NOT NULL,
    client     VARBINARY(128) NOT NULL,
    shared     BOOLEAN        NOT NULL,
    stage      TINYINT        NOT NULL,
    arrived_at BIGINT         NOT NULL,
    PRIMARY KEY (namespace, name, id)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;

-- Pessimistic: claims that an operator has released by force.
CREATE TABLE IF NOT EXISTS holdfast_revoked (
    badge VARCHAR(64) COLLATE ascii_general_ci NOT NULL PRIMARY KEY
) ENGINE = InnoDB;

-- Only for jobs and moves: monotonically increasing values. Each variant has its own, as it has its own locks.
CREATE TABLE IF NOT EXISTS holdfast_mark (
    namespace  VARBINARY(128) NOT NULL,
    locking    VARCHAR(16)    COLLATE ascii_general_ci NOT NULL,
    name       VARBINARY(520) NOT NULL,
    value      BIGINT         NOT NULL,
    expires_at BIGINT         NOT NULL,
    PRIMARY KEY (namespace, locking, name)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;

-- JdbcFence: the highest token that each resource has seen. It belongs in the database of the tables that it guards.
CREATE TABLE IF NOT EXISTS holdfast_fence (
    resource VARBINARY(512) NOT NULL PRIMARY KEY,
    token    BIGINT         NOT NULL
) ENGINE = InnoDB;
