-- Holdfast's tables and routines for PostgreSQL, in layout 1. A client runs this file when they are missing.
-- To manage them yourself, copy it into a migration. It may be run again. A role that takes locks then needs:
--
--   GRANT USAGE ON SCHEMA holdfast TO app;
--   GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA holdfast TO app;
--
-- Users' text is UTF-8 in bytea, since text rejects U+0000 and depends on the database's encoding.

-- IF NOT EXISTS would need the CREATE privilege on the database, even if the schema exists.
DO $$ BEGIN
    IF NOT EXISTS (SELECT FROM pg_catalog.pg_namespace WHERE nspname = 'holdfast') THEN
        CREATE SCHEMA holdfast;
    END IF;
END $$;

-- One row. The floor is the highest token of any row that was swept, so that tokens increase even if the clock is set back.
CREATE TABLE IF NOT EXISTS holdfast.state (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    layout   integer NOT NULL,
    floor    bigint  NOT NULL
);
INSERT INTO holdfast.state (layout, floor) VALUES (1, 0) ON CONFLICT DO NOTHING;

-- A name and its latest token. A transaction locks this row before it changes the name's claims.
-- An uncontended claim is stored here, so a free lock is acquired and released with no change to any index.
-- When a second claim arrives, both move to the queue, and id is null until that is empty again.
CREATE TABLE IF NOT EXISTS holdfast.lock (
    namespace bytea,
    name      bytea,
    token     bigint      NOT NULL,
    queued    boolean     NOT NULL DEFAULT false,
    id        text COLLATE "C",
    shared    boolean     NOT NULL,
    owner     bytea       NOT NULL,
    since     timestamptz NOT NULL,
    expires   timestamptz NOT NULL,
    PRIMARY KEY (namespace, name)
) WITH (fillfactor = 50, vacuum_truncate = off);

-- Holders have a token, and come before all waiters.
CREATE TABLE IF NOT EXISTS holdfast.queue (
    namespace bytea,
    name      bytea,
    place     bigint,
    token     bigint,
    id        text COLLATE "C" NOT NULL,
    shared    boolean     NOT NULL,
    owner     bytea       NOT NULL,
    since     timestamptz NOT NULL,
    expires   timestamptz NOT NULL,
    PRIMARY KEY (namespace, name, place),
    FOREIGN KEY (namespace, name) REFERENCES holdfast.lock ON DELETE CASCADE
) WITH (fillfactor = 70, vacuum_truncate = off);
-- Look-ups by id compare the name with IS NOT DISTINCT FROM, so that the planner does not scan that name's queue.
CREATE INDEX IF NOT EXISTS queue_id ON holdfast.queue (id);

CREATE TABLE IF NOT EXISTS holdfast.mark (
    namespace bytea,
    key       bytea,
    value     bigint      NOT NULL,
    expires   timestamptz NOT NULL,
    PRIMARY KEY (namespace, key)
) WITH (vacuum_truncate = off);

-- Every claim, expired or not.
CREATE OR REPLACE VIEW holdfast.claim AS
SELECT namespace, name, 0::bigint AS place, token, id, shared, owner, since, expires FROM holdfast.lock WHERE id IS NOT NULL
UNION ALL
SELECT namespace, name, place, token, id, shared, owner, since, expires FROM holdfast.queue;

-- A token is at least this time, so tokens increase across a failover that loses the latest ones. A sequence would repeat.
CREATE OR REPLACE FUNCTION holdfast.micros(moment timestamptz) RETURNS bigint LANGUAGE sql STABLE AS $$
    SELECT (pg_catalog.date_part('epoch', moment) * 1000000)::bigint
$$;

-- The channel on which a client is notified of its grants. In a move, one client may use two namespaces with the same claim ids.
CREATE OR REPLACE FUNCTION holdfast.channel(ns bytea, client text) RETURNS text LANGUAGE sql IMMUTABLE AS $$
    SELECT 'holdfast_' || pg_catalog.left(client, 20) || '_'
        || pg_catalog.left(pg_catalog.encode(pg_catalog.sha256(ns), 'hex'), 32)
$$;

-- Starts each procedure below, and overrides the defaults of the server, the role and the connection until its commit.
-- The procedures commit by themselves. Otherwise rows would stay locked until the client's next message, which may never come.
CREATE OR REPLACE PROCEDURE holdfast.start(wait_millis integer) LANGUAGE plpgsql AS $$
DECLARE
    ignored text;
BEGIN
    IF pg_catalog.current_setting('transaction_read_only') = 'on' THEN
        RAISE read_only_sql_transaction USING MESSAGE =
            'Wrong server: it is a standby, or default_transaction_read_only is on. Connect to the primary';
    END IF;
    -- Each statement must see what the previous holder of the row lock has committed.
    IF pg_catalog.current_setting('transaction_isolation') <> 'read committed' THEN
        COMMIT;
        SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    END IF;
    -- An assignment needs no executor, as PERFORM would.
    ignored := pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
    ignored := set_config('synchronous_commit', 'on', true)
        -- A statement_timeout that came first would leave it unknown whether the call has committed.
        || set_config('lock_timeout', least(wait_millis, ceil(
            nullif(date_part('epoch', current_setting('statement_timeout')::interval), 0) * 500))::text, true)
        -- Only a warning tells the client that a wait for the standby was cancelled.
        || set_config('client_min_messages', 'warning', true)
        -- Plans are cached, often while the tables are empty, and must stay efficient when they are large.
        || set_config('plan_cache_mode', 'force_generic_plan', true)
        || set_config('enable_seqscan', 'off', true)
        || set_config('enable_bitmapscan', 'off', true)
        || set_config('enable_sort', 'off', true)
        || set_config('enable_tidscan', 'on', true)
        || set_config('jit', 'off', true);
END $$;

-- Deletes the expired claims at the head of a queue, grants the next ones, and notifies every new holder but the caller.
-- A grant leaves the claim's expiry as it was. Returns when the head expires.
CREATE OR REPLACE FUNCTION holdfast.advance(ns bytea, nm bytea, answered text) RETURNS timestamptz LANGUAGE plpgsql AS $$
DECLARE
    moment  timestamptz := clock_timestamp();
    head    holdfast.queue;
    waiter  holdfast.queue;
    granted bigint;
BEGIN
    LOOP
        SELECT * INTO head FROM holdfast.queue WHERE namespace = ns AND name = nm ORDER BY place LIMIT 1;
        IF NOT FOUND THEN
            UPDATE holdfast.lock SET queued = false, since = moment WHERE namespace = ns AND name = nm;
            RETURN NULL;
        END IF;
        EXIT WHEN head.expires > moment;
        DELETE FROM holdfast.queue WHERE namespace = ns AND name = nm AND place = head.place;
    END LOOP;
    waiter := head;
    LOOP
        IF waiter.expires <= moment THEN
            DELETE FROM holdfast.queue WHERE namespace = ns AND name = nm AND place = waiter.place;
        ELSIF waiter.token IS NULL THEN
            EXIT WHEN head.shared AND NOT waiter.shared;
            UPDATE holdfast.lock SET token = greatest(token + 1, holdfast.micros(moment))
            WHERE namespace = ns AND name = nm RETURNING token INTO granted;
            UPDATE holdfast.queue SET token = granted, since = moment
            WHERE namespace = ns AND name = nm AND place = waiter.place;
            IF waiter.id IS DISTINCT FROM answered THEN
                -- This arrives even if the commit's wait for a standby is cancelled. So with a standby it has no token, and the
                -- client polls, in a call whose own commit waits.
                PERFORM pg_notify(holdfast.channel(ns, split_part(waiter.id, '-', 1)), waiter.id
                    || CASE current_setting('synchronous_standby_names') WHEN '' THEN ' ' || granted ELSE '' END);
            END IF;
        END IF;
        EXIT WHEN NOT head.shared;
        SELECT * INTO waiter FROM holdfast.queue
        WHERE namespace = ns AND name = nm AND place > waiter.place AND token IS NULL ORDER BY place LIMIT 1;
        EXIT WHEN NOT FOUND;
    END LOOP;
    RETURN head.expires;
END $$;

-- Advances a queue, and returns the status of one claim: a holder's token, zero if it is absent, or for a waiter the negated
-- milliseconds until the next poll. That is when the head expires, or for a client that gets no notifications, one poll
-- interval for each waiter up to this one.
CREATE OR REPLACE FUNCTION holdfast.answer(ns bytea, nm bytea, claim_id text, poll_millis integer)
RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    head_expires timestamptz := holdfast.advance(ns, nm, claim_id);
    own          holdfast.queue;
    millis       bigint;
BEGIN
    SELECT * INTO own FROM holdfast.queue
    WHERE id = claim_id AND namespace IS NOT DISTINCT FROM ns AND name IS NOT DISTINCT FROM nm;
    IF NOT FOUND OR own.token IS NOT NULL THEN
        RETURN coalesce(own.token, 0);
    END IF;
    millis := ceil(date_part('epoch', head_expires - clock_timestamp()) * 1000);
    IF poll_millis > 0 THEN
        SELECT least(millis, count(*) * poll_millis) INTO millis FROM (
            SELECT FROM holdfast.queue WHERE namespace = ns AND name = nm AND place <= own.place AND token IS NULL
            ORDER BY place DESC LIMIT 1000 / poll_millis) AS waiters;
    END IF;
    RETURN -greatest(millis, 1);
END $$;

-- Appends a claim. If it may not wait and is not granted, it is deleted again and the result is zero.
CREATE OR REPLACE FUNCTION holdfast.enqueue(
    ns bytea, nm bytea, claim_id text, is_shared boolean, lease_millis bigint, client bytea, may_wait boolean,
    poll_millis integer) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    moment timestamptz := clock_timestamp();
    added  bigint;
    answer bigint;
BEGIN
    INSERT INTO holdfast.queue SELECT ns, nm, 0, token, id, shared, owner, since, expires FROM holdfast.lock
    WHERE namespace = ns AND name = nm AND id IS NOT NULL;
    -- Also if the row had no inline claim: the queue may have become empty since the batch began.
    UPDATE holdfast.lock SET queued = true, id = NULL WHERE namespace = ns AND name = nm AND NOT queued;
    INSERT INTO holdfast.queue
    SELECT ns, nm, coalesce((SELECT place + 1 FROM holdfast.queue WHERE namespace = ns AND name = nm
                             ORDER BY place DESC LIMIT 1), 0),
           NULL, claim_id, is_shared, client, moment, moment + lease_millis * interval '1 ms'
    WHERE NOT EXISTS (SELECT FROM holdfast.queue
                      WHERE id = claim_id AND namespace IS NOT DISTINCT FROM ns AND name IS NOT DISTINCT FROM nm)
    RETURNING place INTO added;
    answer := holdfast.answer(ns, nm, claim_id, poll_millis);
    IF answer < 0 AND NOT may_wait AND added IS NOT NULL THEN
        DELETE FROM holdfast.queue WHERE namespace = ns AND name = nm AND place = added;
        RETURN 0;
    END IF;
    RETURN answer;
END $$;

-- Removes a claim from a queue whose name's row is locked. Returns zero if it was absent.
CREATE OR REPLACE FUNCTION holdfast.dequeue(ns bytea, nm bytea, claim_id text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    was_live boolean;
    ignored  timestamptz;
BEGIN
    DELETE FROM holdfast.queue WHERE id = claim_id AND namespace IS NOT DISTINCT FROM ns AND name IS NOT DISTINCT FROM nm
    RETURNING expires > clock_timestamp() INTO was_live;
    ignored := holdfast.advance(ns, nm, NULL);
    RETURN coalesce(was_live, false)::integer;
END $$;

-- The fast path of change_all for one release. Starting a statement over arrays costs more than this whole function.
CREATE OR REPLACE FUNCTION holdfast.release(ns bytea, nm bytea, claim_id text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    was_live boolean;
BEGIN
    UPDATE holdfast.lock SET id = NULL WHERE namespace = ns AND name = nm AND id = claim_id
    RETURNING expires > clock_timestamp() INTO was_live;
    IF FOUND THEN
        RETURN was_live::integer;
    END IF;
    PERFORM FROM holdfast.lock WHERE namespace = ns AND name = nm AND queued FOR NO KEY UPDATE;
    IF FOUND THEN
        RETURN holdfast.dequeue(ns, nm, claim_id);
    END IF;
    -- The result "absent" must also wait for the row and the standby: the claim, or its earlier release, may be waiting there.
    RETURN (holdfast.change_all('release', ns, ARRAY[nm], ARRAY[claim_id], NULL, 0))[1];
END $$;

CREATE OR REPLACE FUNCTION holdfast.claim_all(
    ns bytea, names bytea[], ids text[], leases bigint[], shareds boolean[], may_waits boolean[], clients bytea[],
    poll_millis integer) RETURNS bigint[] LANGUAGE plpgsql AS $$
DECLARE
    moment  timestamptz := clock_timestamp();
    winners text[];
    tokens  bigint[];
    lowest  bigint;
    answers bigint[];
BEGIN
    -- This grants each free name to its first claim, and locks the other names' rows. In order, so batches cannot deadlock.
    -- A batch of one uses the same statement without arrays, which starts in half the time.
    IF cardinality(ids) = 1 THEN
        INSERT INTO holdfast.lock AS l (namespace, name, token, id, shared, owner, since, expires)
        VALUES (ns, names[1], holdfast.micros(moment), ids[1], shareds[1], clients[1], moment,
                moment + leases[1] * interval '1 ms')
        ON CONFLICT (namespace, name) DO UPDATE
        SET token = greatest(l.token + 1, excluded.token), id = excluded.id, shared = excluded.shared,
            owner = excluded.owner, since = excluded.since, expires = excluded.expires
        WHERE l.id IS NULL AND NOT l.queued
        RETURNING ARRAY[l.id], ARRAY[l.token] INTO winners, tokens;
    ELSE
        WITH granted AS (
            INSERT INTO holdfast.lock AS l (namespace, name, token, id, shared, owner, since, expires)
            SELECT DISTINCT ON (c.name)
                ns, c.name, holdfast.micros(moment), c.id, c.shared, c.owner, moment, moment + c.lease * interval '1 ms'
            FROM unnest(names, ids, leases, shareds, clients) WITH ORDINALITY AS c (name, id, lease, shared, owner, turn)
            ORDER BY c.name, c.turn
            ON CONFLICT (namespace, name) DO UPDATE
            SET token = greatest(l.token + 1, excluded.token), id = excluded.id, shared = excluded.shared,
                owner = excluded.owner, since = excluded.since, expires = excluded.expires
            WHERE l.id IS NULL AND NOT l.queued
            RETURNING l.id, l.token)
        SELECT array_agg(id), array_agg(token) INTO winners, tokens FROM granted;
    END IF;
    -- The floor is read afterwards, since that statement may have waited for a sweep of its row.
    SELECT floor + 1 INTO lowest FROM holdfast.state WHERE only_row;
    FOR i IN 1 .. cardinality(ids) LOOP
        answers[i] := tokens[array_position(winners, ids[i])];
        IF answers[i] IS NULL THEN
            answers[i] := holdfast.enqueue(ns, names[i], ids[i], shareds[i], leases[i], clients[i], may_waits[i], poll_millis);
        ELSIF answers[i] < lowest THEN
            UPDATE holdfast.lock SET token = lowest WHERE namespace = ns AND name = names[i] AND token < lowest;
            answers[i] := lowest;
        END IF;
    END LOOP;
    RETURN answers;
END $$;

-- Renews, releases or downgrades. A renewal returns the same status as a claim. A release returns zero if the claim was absent.
CREATE OR REPLACE FUNCTION holdfast.change_all(
    operation text, ns bytea, names bytea[], ids text[], leases bigint[], poll_millis integer)
RETURNS bigint[] LANGUAGE plpgsql AS $$
DECLARE
    queues    bytea[];
    moment    timestamptz;
    alone     text[];
    addresses tid[];
    tokens    bigint[];
    in_line   boolean[];
    answers   bigint[];
BEGIN
    -- Each row is looked up by itself, in order, and then changed by its address, which cannot move while it is locked.
    -- For name = ANY (names), a server before 17 may read the whole namespace.
    SELECT array_agg(name) FILTER (WHERE queued),
           array_agg(id) FILTER (WHERE id = ANY (ids)),
           array_agg(address) FILTER (WHERE id = ANY (ids)),
           array_agg(CASE WHEN expires > clock_timestamp() THEN token END) FILTER (WHERE id = ANY (ids))
    INTO queues, alone, addresses, tokens
    FROM (SELECT requested FROM unnest(names) AS requested ORDER BY requested) AS sorted,
         LATERAL (SELECT ctid AS address, * FROM holdfast.lock WHERE namespace = ns AND name = requested FOR NO KEY UPDATE) AS locked;
    moment := clock_timestamp();
    IF alone IS NOT NULL THEN
        UPDATE holdfast.lock
        SET id = CASE WHEN operation <> 'release' AND tokens[array_position(alone, id)] IS NOT NULL THEN id END,
            shared = shared OR operation = 'downgrade',
            expires = CASE operation WHEN 'renew' THEN moment + leases[array_position(ids, id)] * interval '1 ms'
                                     ELSE expires END
        WHERE ctid = ANY (addresses);
    END IF;
    FOR i IN 1 .. cardinality(ids) LOOP
        answers[i] := coalesce(tokens[array_position(alone, ids[i])], 0);
        CONTINUE WHEN (names[i] = ANY (queues)) IS NOT TRUE;
        IF operation = 'release' THEN
            answers[i] := holdfast.dequeue(ns, names[i], ids[i]);
        ELSE
            UPDATE holdfast.queue
            SET shared = shared OR (operation = 'downgrade' AND token IS NOT NULL),
                expires = CASE operation WHEN 'renew' THEN moment + leases[i] * interval '1 ms' ELSE expires END
            WHERE id = ids[i] AND namespace IS NOT DISTINCT FROM ns AND name IS NOT DISTINCT FROM names[i]
              AND expires > moment;
            in_line[i] := FOUND;
        END IF;
    END LOOP;
    -- Only now, so that no claim of a long batch expires while the earlier rows are being locked.
    FOR i IN 1 .. cardinality(ids) LOOP
        IF in_line[i] THEN
            answers[i] := holdfast.answer(ns, names[i], ids[i], poll_millis);
        END IF;
    END LOOP;
    RETURN answers;
END $$;

-- One operation on any number of claims, in one commit: claim, renew, release or downgrade.
-- If apart is true, a claim whose rows stay locked gets null, and does not fail the others.
CREATE OR REPLACE PROCEDURE holdfast.run(
    operation text, ns bytea, names bytea[], ids text[], leases bigint[], shareds boolean[], may_waits boolean[],
    clients bytea[], poll_millis integer, wait_millis integer, apart boolean, INOUT answers bigint[])
LANGUAGE plpgsql AS $$
BEGIN
    CALL holdfast.start(wait_millis);
    IF apart THEN
        FOR i IN 1 .. cardinality(ids) LOOP
            BEGIN
                answers[i] := (CASE operation
                    WHEN 'claim' THEN holdfast.claim_all(
                        ns, names[i:i], ids[i:i], leases[i:i], shareds[i:i], may_waits[i:i], clients[i:i], poll_millis)
                    ELSE holdfast.change_all(operation, ns, names[i:i], ids[i:i], leases[i:i], poll_millis) END)[1];
            EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
                answers[i] := NULL;
            END;
        END LOOP;
    ELSIF operation = 'claim' THEN
        answers := holdfast.claim_all(ns, names, ids, leases, shareds, may_waits, clients, poll_millis);
    ELSIF operation = 'release' AND cardinality(ids) = 1 THEN
        answers[1] := holdfast.release(ns, names[1], ids[1]);
    ELSE
        answers := holdfast.change_all(operation, ns, names, ids, leases, poll_millis);
    END IF;
    COMMIT;
END $$;

CREATE OR REPLACE PROCEDURE holdfast.raise_mark(
    ns bytea, mark_key bytea, wanted bigint, keep_millis bigint, wait_millis integer,
    INOUT earlier bigint, INOUT micros bigint) LANGUAGE plpgsql AS $$
DECLARE
    moment timestamptz;
BEGIN
    CALL holdfast.start(wait_millis);
    INSERT INTO holdfast.mark AS m VALUES (ns, mark_key, 0, '-infinity')
    ON CONFLICT (namespace, key) DO UPDATE SET value = CASE WHEN m.expires > clock_timestamp() THEN m.value ELSE 0 END
    RETURNING m.value INTO earlier;
    moment := clock_timestamp();
    UPDATE holdfast.mark SET value = greatest(value, wanted), expires = greatest(expires, moment + keep_millis * interval '1 ms')
    WHERE namespace = ns AND key = mark_key;
    micros := holdfast.micros(moment);
    COMMIT;
END $$;

-- Visits the next 500 names of any namespace, deletes their expired claims, and deletes the names that are idle.
-- It skips locked rows. It returns the cursor for the next call, or null at the end.
CREATE OR REPLACE PROCEDURE holdfast.sweep_locks(idle_millis bigint, wait_millis integer, INOUT ns bytea, INOUT nm bytea)
LANGUAGE plpgsql AS $$
DECLARE
    moment  timestamptz;
    seen    holdfast.lock;
    visited integer := 0;
    highest bigint := 0;
BEGIN
    CALL holdfast.start(wait_millis);
    moment := clock_timestamp();
    FOR seen IN SELECT * FROM holdfast.lock WHERE (namespace, name) > (ns, nm) ORDER BY namespace, name LIMIT 500 LOOP
        ns := seen.namespace;
        nm := seen.name;
        visited := visited + 1;
        CONTINUE WHEN seen.id IS NOT NULL AND seen.expires > moment;
        SELECT * INTO seen FROM holdfast.lock WHERE namespace = ns AND name = nm
          AND (queued OR (id IS NULL OR expires <= moment) AND since <= moment - idle_millis * interval '1 ms')
        FOR UPDATE SKIP LOCKED;
        CONTINUE WHEN NOT FOUND;
        IF seen.queued THEN
            DELETE FROM holdfast.queue WHERE namespace = ns AND name = nm AND expires <= moment;
            PERFORM holdfast.advance(ns, nm, NULL);
        ELSE
            DELETE FROM holdfast.lock WHERE namespace = ns AND name = nm;
            highest := greatest(highest, seen.token);
        END IF;
    END LOOP;
    UPDATE holdfast.state SET floor = highest WHERE only_row AND floor < highest;
    IF visited < 500 THEN
        ns := NULL;
    END IF;
    COMMIT;
END $$;

-- Does the same for marks that have expired.
CREATE OR REPLACE PROCEDURE holdfast.sweep_marks(wait_millis integer, INOUT ns bytea, INOUT mark_key bytea)
LANGUAGE plpgsql AS $$
DECLARE
    seen    holdfast.mark;
    visited integer := 0;
BEGIN
    CALL holdfast.start(wait_millis);
    FOR seen IN SELECT * FROM holdfast.mark WHERE (namespace, key) > (ns, mark_key) ORDER BY namespace, key LIMIT 500 LOOP
        ns := seen.namespace;
        mark_key := seen.key;
        visited := visited + 1;
        CONTINUE WHEN seen.expires > clock_timestamp();
        PERFORM FROM holdfast.mark WHERE namespace = ns AND key = mark_key AND expires <= clock_timestamp()
        FOR UPDATE SKIP LOCKED;
        IF FOUND THEN
            DELETE FROM holdfast.mark WHERE namespace = ns AND key = mark_key;
        END IF;
    END LOOP;
    IF visited < 500 THEN
        ns := NULL;
    END IF;
    COMMIT;
END $$;
