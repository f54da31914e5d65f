-- The pessimistic variant. Row locks are not FIFO and cannot be downgraded, so a claim first acquires its name's queue
-- lock, a user lock. A writer keeps the queue lock, and a reader releases it once it has locked the row.
-- Each claim also holds its own user lock, the claim lock, which shows that it is alive and identifies its connection.
-- The column badge stores the claim lock's name.
-- MariaDB runs what is in /*M! */ and skips /*!507nn */, and MySQL does the opposite.

-- configureSession(lease, rowWait)
-- Saves and changes the connection's settings. The server drops a connection that is idle for the lease, in seconds.
-- MariaDB's limits on idle transactions would override the lease, and are turned off.
SET @holdfast_autocommit = @@autocommit, @holdfast_wait = @@wait_timeout, @holdfast_row_wait = @@innodb_lock_wait_timeout,
    /*!50720 @holdfast_isolation = @@transaction_isolation, @holdfast_limit = @@max_execution_time,
        SESSION transaction_isolation = 'READ-UNCOMMITTED', SESSION max_execution_time = 0, */
    /*M! @holdfast_isolation = @@tx_isolation, @holdfast_limit = @@max_statement_time,
        SESSION tx_isolation = 'READ-UNCOMMITTED', SESSION max_statement_time = 0,
        @holdfast_idle = @@idle_transaction_timeout, SESSION idle_transaction_timeout = 0,
        @holdfast_idle_read = @@idle_readonly_transaction_timeout, SESSION idle_readonly_transaction_timeout = 0,
        @holdfast_idle_write = @@idle_write_transaction_timeout, SESSION idle_write_transaction_timeout = 0, */
    SESSION wait_timeout = :lease, SESSION innodb_lock_wait_timeout = :rowWait, SESSION autocommit = 0,
    @holdfast_arrival = {now}

-- restore()
SESSION autocommit = @holdfast_autocommit, SESSION wait_timeout = @holdfast_wait,
    /*!50720 SESSION transaction_isolation = @holdfast_isolation, SESSION max_execution_time = @holdfast_limit, */
    /*M! SESSION tx_isolation = @holdfast_isolation, SESSION max_statement_time = @holdfast_limit,
        SESSION idle_transaction_timeout = @holdfast_idle, SESSION idle_readonly_transaction_timeout = @holdfast_idle_read,
        SESSION idle_write_transaction_timeout = @holdfast_idle_write, */
    SESSION innodb_lock_wait_timeout = @holdfast_row_wait

-- restoreSession()
SET {restore}

-- unlockAndRestoreSession(queueLock, claimLock)
SET @holdfast_unlocked = CONCAT_WS('', RELEASE_LOCK(:queueLock), RELEASE_LOCK(:claimLock)), {restore}

-- commit()
COMMIT AND NO CHAIN NO RELEASE

-- rollback()
ROLLBACK AND NO CHAIN NO RELEASE

-- acquireUserLocks(queueLock, claimLock)
SELECT GET_LOCK(:queueLock, 0), GET_LOCK(:claimLock, 0), CONNECTION_ID(), {state} LIMIT 1

-- acquireQueueLock(queueLock, seconds)
SELECT GET_LOCK(:queueLock, :seconds) LIMIT 1

-- releaseQueueLock(queueLock)
SELECT RELEASE_LOCK(:queueLock) LIMIT 1

-- connections()
-- A user needs no privilege to list its own connections.
SHOW PROCESSLIST

-- allocateToken(namespace, name)
-- The generated key is the token. The count is 1 for a new row.
INSERT INTO holdfast_lock (namespace, name, version, expires_at, queue)
SELECT n.namespace, :name, LAST_INSERT_ID(GREATEST(token_floor + 1, {now})), 0, x''
FROM holdfast_namespace n WHERE n.namespace = :namespace AND locking = 'pessimistic' AND {writable}
ON DUPLICATE KEY UPDATE version = LAST_INSERT_ID({nextVersion})

-- createRow(namespace, name)
-- Unlike an upsert, this does not wait for the readers of a row that exists. The engine has checked the lengths.
INSERT IGNORE INTO holdfast_row (namespace, name) VALUES (:namespace, :name)

-- writeClaimRow(namespace, name, id, claimLock, client, shared, stage)
INSERT INTO holdfast_claim (namespace, name, id, badge, client, shared, stage, arrived_at)
VALUES (:namespace, :name, :id, :claimLock, :client, :shared, :stage, @holdfast_arrival)
ON DUPLICATE KEY UPDATE stage = :stage

-- deleteClaimRow(namespace, name, id)
DELETE FROM holdfast_claim WHERE namespace = :namespace AND name = :name AND id = :id

-- lockRow(namespace, name, id, claimLock, client, shared, locking)
-- Locks the row and writes the holder's claim row. The count is 0 if there is no row, if the server is not the primary, or if the
-- driver has silently moved to another connection.
INSERT INTO holdfast_claim (namespace, name, id, badge, client, shared, stage, arrived_at)
SELECT r.namespace, r.name, :id, :claimLock, :client, :shared, 2, @holdfast_arrival
FROM holdfast_row r WHERE r.namespace = :namespace AND r.name = :name
    AND {writable} AND IS_USED_LOCK(:claimLock) = CONNECTION_ID() :locking
ON DUPLICATE KEY UPDATE stage = 2

-- shared()
LOCK IN SHARE MODE

-- exclusive()
FOR UPDATE

-- exclusiveIfFree()
FOR UPDATE NOWAIT

-- hasConflictingClaim(namespace, name, shared)
SELECT 1 FROM holdfast_claim WHERE namespace = :namespace AND name = :name AND NOT (shared AND :shared) LIMIT 1

-- isClaimAlive(claimLock)
SELECT IS_USED_LOCK(:claimLock) IS NOT NULL AND NOT EXISTS (SELECT 1 FROM holdfast_revoked WHERE badge = :claimLock), {state}
LIMIT 1

-- isClaimAliveOnThisConnection(namespace, name, claimLock, highest)
-- Compares CONNECTION_ID(), because a driver may have reconnected transparently.
SELECT IS_USED_LOCK(:claimLock) = CONNECTION_ID() AND NOT EXISTS (SELECT 1 FROM holdfast_revoked WHERE badge = :claimLock)
    AND NOT EXISTS (SELECT 1 FROM holdfast_lock WHERE namespace = :namespace AND name = :name AND version > :highest),
    {state}
LIMIT 1

-- interrupt(claimLock)
-- The server looks up the connection id. A stored id could belong to another client after a restart or a switchover, and ProxySQL
-- interprets a literal id as one of its own sessions.
KILL QUERY IS_USED_LOCK(:claimLock)

-- disconnect(claimLock)
KILL CONNECTION IS_USED_LOCK(:claimLock)

-- revoke(claimLock)
INSERT IGNORE INTO holdfast_revoked (badge) VALUES (:claimLock)

-- claims(namespace, from, to)
SELECT name, id, client, shared, stage, {now} - arrived_at, EXISTS (SELECT 1 FROM holdfast_revoked r WHERE r.badge = c.badge)
FROM holdfast_claim c WHERE namespace = :namespace AND name >= :from AND name < :to
ORDER BY name, stage DESC, arrived_at LIMIT 1000000

-- isQueueLockHeld(queueLock)
SELECT IS_USED_LOCK(:queueLock) IS NOT NULL LIMIT 1

-- idleRows(namespace, after, limit)
-- Rows whose token counter has been deleted.
SELECT name FROM holdfast_row r WHERE namespace = :namespace AND name > :after
    AND NOT EXISTS (SELECT 1 FROM holdfast_lock l WHERE l.namespace = r.namespace AND l.name = r.name)
ORDER BY name LIMIT :limit

-- lockIdleRows(namespace, names)
SELECT name FROM holdfast_row WHERE namespace = :namespace AND name IN (:names) LIMIT 500 FOR UPDATE SKIP LOCKED

-- deleteRow(namespace, name)
-- One at a time, since a scan would wait at a row that is held.
DELETE FROM holdfast_row WHERE namespace = :namespace AND name = :name

-- obsoleteRevocations(limit)
SELECT badge FROM holdfast_revoked WHERE IS_USED_LOCK(badge) IS NULL LIMIT :limit

-- deleteRevocations(claimLocks)
DELETE FROM holdfast_revoked WHERE badge IN (:claimLocks)
