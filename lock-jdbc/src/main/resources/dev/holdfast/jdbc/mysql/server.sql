-- Statements that concern no claim: checks at connect, the sweep, and admin queries.

-- ping()
SELECT 1

-- usable()
SELECT {state} LIMIT 1

-- usableAtTable(none)
SELECT COUNT(*), {state} FROM holdfast_namespace WHERE namespace = :none LIMIT 1

-- readCommitted()
SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED

-- readUncommitted()
SET SESSION TRANSACTION ISOLATION LEVEL READ UNCOMMITTED

-- rowWait()
SELECT @@innodb_lock_wait_timeout LIMIT 1

-- setRowWait(seconds)
SET SESSION innodb_lock_wait_timeout = :seconds

-- limitRowWait(seconds)
SET SESSION innodb_lock_wait_timeout = CAST(LEAST(@@innodb_lock_wait_timeout, :seconds) AS UNSIGNED)

-- version()
SELECT VERSION() LIMIT 1

-- database()
SELECT DATABASE() LIMIT 1

-- identity(none)
SELECT CONCAT_WS(' ', @@hostname, @@port, @@server_id), COUNT(*) FROM holdfast_namespace WHERE namespace = :none LIMIT 1

-- clock()
SELECT {now} LIMIT 1

-- mySqlIsolation()
SELECT @@transaction_isolation LIMIT 1

-- mariaDbIsolation()
SELECT @@tx_isolation LIMIT 1

-- mySqlSessionReadOnly()
@@transaction_read_only

-- mariaDbSessionReadOnly()
@@tx_read_only

-- unsafeSettings(readOnly)
SELECT :readOnly = 1 AS only_reads,
    @@log_bin = 1 AND @@binlog_format = 'STATEMENT' AS logs_statements,
    @@log_bin = 1 AND @@sql_log_bin = 0 AS skips_log,
    @@max_allowed_packet < 1048576 AS small_packets,
    LENGTH(CONCAT('[', 1)) <> 2 AS wide_text,
    FIND_IN_SET('EMPTY_STRING_IS_NULL', @@sql_mode) + FIND_IN_SET('ORACLE', @@sql_mode) > 0 AS other_syntax
LIMIT 1

-- hasFutureTimestamp()
SELECT 1 FROM holdfast_lock WHERE version > {now} + 5000000 LIMIT 1

-- unlocked(namespace, names)
SELECT name FROM holdfast_lock FORCE INDEX (PRIMARY) WHERE namespace = :namespace AND name IN (:names)
LIMIT 500 FOR UPDATE SKIP LOCKED

-- namespaceUnlocked(namespace)
SELECT 1 FROM holdfast_namespace WHERE namespace = :namespace LIMIT 1 FOR UPDATE SKIP LOCKED

-- settings()
SHOW GLOBAL VARIABLES
WHERE Variable_name IN ('innodb_flush_log_at_trx_commit', 'wsrep_on', 'group_replication_single_primary_mode')

-- tables()
SHOW TABLE STATUS LIKE 'holdfast%'

-- probe(table)
SELECT 1 FROM :table LIMIT 1

-- otherLayout(layout)
SELECT layout FROM holdfast_namespace WHERE layout <> :layout LIMIT 1

-- locking(namespace)
SELECT locking FROM holdfast_namespace WHERE namespace = :namespace LIMIT 1

-- register(namespace, layout, locking)
INSERT INTO holdfast_namespace (namespace, layout, locking, token_floor) VALUES (:namespace, :layout, :locking, 0)
ON DUPLICATE KEY UPDATE layout = layout

-- idle(namespace, after, idle, limit)
SELECT name, version, {state} FROM holdfast_lock
WHERE namespace = :namespace AND name > :after AND GREATEST(version, expires_at) < {now} - :idle
ORDER BY name LIMIT :limit

-- raiseFloor(namespace, floor)
UPDATE holdfast_namespace SET token_floor = GREATEST(token_floor, :floor) WHERE namespace = :namespace

-- deleteIdle(namespace, names, floor)
-- A row that has been used since it was found idle has a version above the floor, or a claim that has not expired.
DELETE l FROM holdfast_lock l FORCE INDEX (PRIMARY)
WHERE namespace = :namespace AND name IN (:names) AND version <= :floor AND expires_at <= {now}
