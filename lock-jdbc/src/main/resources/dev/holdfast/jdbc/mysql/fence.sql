-- The fence. Its statements run in the application's transaction.

-- raise(resource, token)
-- This locks the row until the transaction ends, so a later holder's check waits for the writes that passed this one.
INSERT INTO holdfast_fence (resource, token) VALUES (:resource, :token)
ON DUPLICATE KEY UPDATE token = GREATEST(token, :token)

-- highest(resource)
-- A plain read could come from a snapshot that is older than the successor's write.
SELECT token FROM holdfast_fence WHERE resource = :resource LIMIT 1 FOR UPDATE

-- reserve(resource, token)
-- This locks the row too, but leaves one that exists unchanged: a transaction sees its own changes whatever its snapshot.
-- A locking read of a missing row would lock the gap, and two new resources would deadlock.
INSERT INTO holdfast_fence (resource, token) VALUES (:resource, :token)
ON DUPLICATE KEY UPDATE token = token

-- visible(resource)
SELECT token FROM holdfast_fence WHERE resource = :resource LIMIT 1

-- record(resource, token)
UPDATE holdfast_fence SET token = :token WHERE resource = :resource

-- countFirst(counter)
INSERT INTO holdfast_fence (resource, token) VALUES (:counter, 1)

-- countNext(counter, seen)
-- An update reads the latest row, so this changes nothing if the snapshot's count is out of date.
UPDATE holdfast_fence SET token = token + 1 WHERE resource = :counter AND token = :seen
