-- Fragments for the other files. Each statement starts with its name and arguments, and {name} stands for an earlier one.
-- Every SELECT has a LIMIT, which overrides the server's sql_select_limit.

-- now()
-- Fixed at the start of the statement, before any wait, and the same in every time zone.
TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6))

-- nextVersion()
-- The version is at least the time, so tokens increase even if an operator deletes a row, or a failover loses its last change.
GREATEST(version + 1, {now})

-- writable()
-- A replica or a demoted primary is read-only, but a privileged user can still write there.
-- MariaDB 12 returns read_only as a string.
(CONCAT(@@read_only) IN ('0', 'OFF') AND @@innodb_read_only = 0)

-- guard()
-- A write with this condition does nothing on a read-only server or without autocommit. The next read reports which.
{writable} AND @@autocommit = 1

-- state()
{writable} AS writable, @@autocommit = 1 AS commits
