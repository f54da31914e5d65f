-- The fence's table for PostgreSQL: the highest token that each resource has seen.
-- Copy it into a migration of each database whose tables the fence guards. A role that checks the fence then needs:
--
--   GRANT USAGE ON SCHEMA holdfast TO app;
--   GRANT SELECT, INSERT, UPDATE ON holdfast.fence TO app;

-- IF NOT EXISTS would need the CREATE privilege on the database, even if the schema exists.
DO $$ BEGIN
    IF NOT EXISTS (SELECT FROM pg_catalog.pg_namespace WHERE nspname = 'holdfast') THEN
        CREATE SCHEMA holdfast;
    END IF;
END $$;

CREATE TABLE IF NOT EXISTS holdfast.fence (
    resource bytea  PRIMARY KEY,
    token    bigint NOT NULL
);
