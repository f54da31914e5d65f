-- The optimistic variant. Each statement commits by itself, so a suspended client never keeps a row locked.
-- No assignment reads a column that an earlier one has set, since servers differ on which value it would see.

-- acquireIfFree(namespace, name, id, lease, mode, client)
-- Acquires a lock that is free or has no row. The generated key is the token, and there is none if the lock is in use.
INSERT INTO holdfast_lock (namespace, name, version, expires_at, queue)
SELECT n.namespace, :name, LAST_INSERT_ID(GREATEST(token_floor + 1, {now})), {now} + :lease,
    CONCAT('[', :id, ' ', {now} + :lease, ' ', :mode, ' ', GREATEST(token_floor + 1, {now}), ' ', {now}, ' ', :client, ']')
FROM holdfast_namespace n WHERE n.namespace = :namespace AND locking = 'optimistic' AND {guard}
ON DUPLICATE KEY UPDATE
    queue = IF(expires_at > {now}, queue,
        CONCAT('[', :id, ' ', {now} + :lease, ' ', :mode, ' ', {nextVersion}, ' ', {now}, ' ', :client, ']')),
    version = IF(expires_at > {now}, version + LAST_INSERT_ID(0), LAST_INSERT_ID({nextVersion})),
    expires_at = IF(expires_at > {now}, expires_at, {now} + :lease)

-- newRow(namespace, name, version)
(:namespace, :name, :version, 0, '')

-- createRows(rows)
-- Empty rows for the new names of a batch.
INSERT IGNORE INTO holdfast_lock (namespace, name, version, expires_at, queue) VALUES :rows

-- firstVersion(namespace)
SELECT GREATEST(token_floor + 1, {now}), {state} FROM holdfast_namespace
WHERE namespace = :namespace AND locking = 'optimistic' LIMIT 1

-- mayClaim(namespace)
{guard} AND EXISTS (SELECT 1 FROM holdfast_namespace n WHERE n.namespace = :namespace AND locking = 'optimistic')

-- entry(id, lease, mode, client, index)
'[', :id, ' ', {now} + :lease, ' ', :mode, ' ', {nextVersion} + :index, ' ', {now}, ' ', :client, ']'

-- absent(id)
LOCATE(CONCAT('[', :id, ' '), queue) = 0

-- join(namespace, name, entries, absent, lastIndex, lease, mayWait, shared, capacity)
-- Appends claims. Grants follow the order of arrival, so their tokens can be allocated now.
UPDATE holdfast_lock SET
    queue = CONCAT(queue, :entries),
    version = {nextVersion} + :lastIndex,
    expires_at = GREATEST(expires_at, {now} + :lease)
WHERE namespace = :namespace AND name = :name AND {mayClaim} AND :absent
    AND (:mayWait OR LENGTH(queue) = 0 OR (:shared AND LOCATE(' X ', queue) = 0))
    AND LENGTH(queue) - LENGTH(REPLACE(queue, ']', '')) + :lastIndex < :capacity

-- release(namespace, name, start)
-- Removes the claim whose text has the prefix :start, unless it has expired.
UPDATE holdfast_lock SET
    expires_at = IF(LOCATE('[', queue, 2) = 0, 0, expires_at),
    queue = CONCAT(SUBSTRING_INDEX(queue, :start, 1), SUBSTRING(queue, LOCATE(']', queue, LOCATE(:start, queue)) + 1)),
    version = {nextVersion}
WHERE namespace = :namespace AND name = :name AND {guard}
    AND IF(LOCATE(:start, queue) = 0, 0, CAST(SUBSTRING_INDEX(SUBSTRING_INDEX(queue, :start, -1), ' ', 1) AS SIGNED)) > {now}

-- read(namespace, names)
SELECT name, version, {now}, queue, {state} FROM holdfast_lock WHERE namespace = :namespace AND name IN (:names) LIMIT 500

-- readUnlocked(namespace, names)
SELECT name, version, {now}, queue, {state} FROM holdfast_lock FORCE INDEX (PRIMARY)
WHERE namespace = :namespace AND name IN (:names) LIMIT 500 FOR UPDATE SKIP LOCKED

-- list(namespace, from, to, limit)
SELECT name, version, {now}, queue, {state} FROM holdfast_lock
WHERE namespace = :namespace AND name >= :from AND name < :to AND expires_at > {now}
ORDER BY name LIMIT :limit

-- compareAndSet(namespace, names, versions, expiries, queues, readAt, additions, condition)
-- Rewrites the queue of each row that still has the version that was read. A join would read better, but servers
-- truncate bound values in a derived table.
-- The new version exceeds the tokens of added claims, which count up from the old version or from the time of the read.
UPDATE holdfast_lock FORCE INDEX (PRIMARY) SET
    queue = ELT(FIELD(name, :names), :queues),
    expires_at = CAST(ELT(FIELD(name, :names), :expiries) AS SIGNED),
    version = GREATEST({nextVersion}, CAST(:readAt AS SIGNED)) + :additions
WHERE namespace = :namespace AND name IN (:names) AND version = CAST(ELT(FIELD(name, :names), :versions) AS SIGNED)
    AND :condition

-- stored()
queue

-- replaced(queue, before, after)
REPLACE(:queue, :before, :after)

-- replace(namespace, name, queue, expiry)
-- Compares and sets single claims, whatever has happened to the others.
UPDATE holdfast_lock SET
    queue = :queue,
    version = {nextVersion},
    expires_at = GREATEST(expires_at, :expiry)
WHERE namespace = :namespace AND name = :name AND {guard} AND :queue <> queue
