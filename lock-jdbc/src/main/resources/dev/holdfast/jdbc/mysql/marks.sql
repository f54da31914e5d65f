-- Marks, for both variants. They are raised by compare-and-set, and each statement commits by itself.

-- time()
SELECT 0, 0, {now}, {state} LIMIT 1

-- timeAtTable(none)
-- A data source that splits reads sends a SELECT to any server unless it names a table.
SELECT COUNT(*), 0, {now}, {state} FROM holdfast_namespace WHERE namespace = :none LIMIT 1

-- read(namespace, locking, name)
-- The aggregates return one row, with the time, even if the mark does not exist.
SELECT COALESCE(MAX(value), 0), COALESCE(MAX(expires_at), 0), {now}, {state} FROM holdfast_mark
WHERE namespace = :namespace AND locking = :locking AND name = :name LIMIT 1

-- insert(namespace, locking, name, value, expiry)
INSERT IGNORE INTO holdfast_mark (namespace, locking, name, value, expires_at)
SELECT :namespace, :locking, :name, :value, :expiry FROM DUAL WHERE {guard}

-- replace(namespace, locking, name, value, expiry, oldValue, oldExpiry, wasLive)
-- A mark that has expired since it was read must not keep its old value.
UPDATE holdfast_mark SET value = :value, expires_at = :expiry
WHERE namespace = :namespace AND locking = :locking AND name = :name
    AND value = :oldValue AND expires_at = :oldExpiry AND (expires_at > {now} OR NOT :wasLive) AND {guard}

-- expired(namespace, locking, after, limit)
SELECT name FROM holdfast_mark WHERE namespace = :namespace AND locking = :locking AND name > :after AND expires_at <= {now}
ORDER BY name LIMIT :limit

-- deleteExpired(namespace, locking, names)
DELETE m FROM holdfast_mark m FORCE INDEX (PRIMARY)
WHERE namespace = :namespace AND locking = :locking AND name IN (:names) AND expires_at <= {now} AND {guard}
