-- Statements that locks and the fence share. Each statement starts with its name and arguments.

-- version()
SELECT pg_catalog.version()

-- server()
SELECT pg_catalog.current_setting('server_version') AS version,
       CAST(pg_catalog.current_setting('server_version_num') AS integer) / 10000 AS major,
       pg_catalog.current_setting('transaction_read_only') = 'on' AS read_only

-- evaluateCondition(condition)
SELECT CAST(:condition AS integer)

-- install(present, script)
-- CREATE IF NOT EXISTS fails if another runs concurrently, so an advisory lock serializes them.
-- Its key is "holdfast" in ASCII.
-- The check under the lock needs a new snapshot. The block commits, so that a stalled client keeps nothing locked.
DO $install$ BEGIN
    COMMIT;
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    SET LOCAL search_path = pg_catalog, pg_temp;
    SET LOCAL synchronous_commit = on;
    SET LOCAL lock_timeout = '2s';
    PERFORM pg_advisory_xact_lock(7525352680829580148);
    IF NOT (:present) THEN
        EXECUTE $script$ :script $script$;
    END IF;
    COMMIT;
END $install$

-- hasFence()
EXISTS (SELECT FROM pg_catalog.pg_tables WHERE schemaname = 'holdfast' AND tablename = 'fence')

-- raiseFence(resource, token)
-- This locks the row until the transaction ends, so a later holder's check waits for the writes that passed this one.
INSERT INTO holdfast.fence AS f (resource, token) VALUES (:resource, :token)
ON CONFLICT (resource) DO UPDATE SET token = GREATEST(f.token, excluded.token)
RETURNING f.token
