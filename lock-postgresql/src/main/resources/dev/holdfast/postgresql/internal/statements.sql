-- The statements that the client sends. Each statement starts with its name and arguments, and {name} stands for an earlier one.
-- Every name has its schema, so search_path does not matter.

-- ping()
SELECT 1

-- readOnly()
pg_catalog.current_setting('transaction_read_only') = 'on' AS read_only

-- hasState()
SELECT pg_catalog.count(*) FROM pg_catalog.pg_tables WHERE schemaname = 'holdfast' AND tablename = 'state'

-- layout()
SELECT layout FROM holdfast.state

-- schemaOid()
(SELECT oid FROM pg_catalog.pg_namespace WHERE nspname = 'holdfast')

-- relations()
pg_catalog.pg_class WHERE relnamespace = {schemaOid} AND relname IN ('state', 'lock', 'queue', 'mark', 'claim')

-- complete()
(SELECT pg_catalog.count(*) FROM {relations}) = 5
AND (SELECT pg_catalog.count(DISTINCT proname) FROM pg_catalog.pg_proc WHERE pronamespace = {schemaOid} AND proname IN (
    'micros', 'channel', 'start', 'advance', 'answer', 'enqueue', 'dequeue', 'release', 'claim_all', 'change_all', 'run',
    'raise_mark', 'sweep_locks', 'sweep_marks')) = 14

-- unlogged()
SELECT relname FROM {relations} AND relpersistence <> 'p'

-- run(operation, namespace, names, ids, leases, shared, mayWait, clients, poll, wait, apart)
CALL holdfast.run(
    CAST(:operation AS text), :namespace, :names, CAST(:ids AS text[]), :leases, :shared, :mayWait, :clients, :poll, :wait,
    :apart, NULL)

-- live()
-- This time is from before the snapshot. By a later one, a claim that was renewed in between could seem to have expired.
-- The statement timestamp is too late: Execute sets it again, after Bind has taken the snapshot.
expires > pg_catalog.transaction_timestamp()

-- listed()
name, id, owner, shared, token IS NOT NULL AS holds, place,
holdfast.micros(pg_catalog.statement_timestamp()) - holdfast.micros(since) AS age

-- inspect(namespace, name)
-- Without claims there is still a row, which says whether the server is the primary.
SELECT server.read_only, c.* FROM (SELECT {readOnly}) AS server
LEFT JOIN (SELECT {listed} FROM holdfast.claim WHERE namespace = :namespace AND name = :name AND {live}) AS c ON true
ORDER BY place

-- list(namespace, first, end, limit)
SELECT server.read_only, c.* FROM (SELECT {readOnly}) AS server
LEFT JOIN (
    SELECT {listed} FROM holdfast.claim WHERE namespace = :namespace AND {live} AND name = ANY (ARRAY(
        SELECT DISTINCT name FROM holdfast.claim WHERE namespace = :namespace AND name >= :first AND name < :end AND {live}
        ORDER BY name LIMIT :limit))) AS c ON true
ORDER BY name, place

-- now()
holdfast.micros(pg_catalog.statement_timestamp())

-- readMark(namespace, key)
SELECT (SELECT value FROM holdfast.mark WHERE namespace = :namespace AND key = :key AND {live}), {now}, {readOnly}

-- readNoMark()
SELECT 0, CAST(pg_catalog.date_part('epoch', pg_catalog.statement_timestamp()) * 1000000 AS bigint), {readOnly}

-- raiseMark(namespace, key, value, keep, wait)
CALL holdfast.raise_mark(:namespace, :key, :value, :keep, :wait, NULL, NULL)

-- sweepLocks(idle, wait, namespace, name)
CALL holdfast.sweep_locks(:idle, :wait, :namespace, :name)

-- sweepMarks(wait, namespace, key)
CALL holdfast.sweep_marks(:wait, :namespace, :key)

-- session()
SELECT pg_catalog.pg_backend_pid() AS pid, {readOnly}

-- channel(namespace, client)
SELECT holdfast.channel(:namespace, :client)

-- listen(channel)
LISTEN :channel

-- unlisten(channel)
UNLISTEN :channel

-- probe(namespace, client)
-- A notification commits like a write, and this one need not wait for a disk or a standby.
SELECT pg_catalog.set_config('synchronous_commit', 'off', true), pg_catalog.pg_notify(holdfast.channel(:namespace, :client), '')

-- cancelAbandoned(millis)
-- A login may have another role by default, which can neither see nor cancel the login's sessions.
DO $$ BEGIN
    SET LOCAL ROLE NONE;
    PERFORM pg_catalog.pg_cancel_backend(pid) FROM pg_catalog.pg_stat_activity
    WHERE wait_event = 'SyncRep' AND query LIKE 'CALL holdfast.%' AND usename = SESSION_USER
      AND datname = pg_catalog.current_database()
      AND query_start < pg_catalog.statement_timestamp() - :millis * interval '1 ms';
END $$

-- unsafeSettings()
SELECT pg_catalog.current_setting('fsync') = 'off' AS no_fsync,
       pg_catalog.current_setting('autovacuum') = 'off' AS no_vacuum,
       pg_catalog.current_setting('synchronous_standby_names') = ''
           AND EXISTS (SELECT FROM pg_catalog.pg_stat_replication) AS asynchronous,
       EXISTS (SELECT FROM holdfast.state WHERE floor > {now}) AS clock_behind
