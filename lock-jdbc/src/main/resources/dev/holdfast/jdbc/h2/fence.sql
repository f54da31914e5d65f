-- The fence on H2. Each statement does what the one of its name does on MySQL.

-- reserve(resource, token)
MERGE INTO holdfast_fence f
USING (VALUES (CAST(:resource AS VARBINARY(512)), CAST(:token AS BIGINT))) requested (resource, token)
ON f.resource = requested.resource
WHEN NOT MATCHED THEN INSERT (resource, token) VALUES (requested.resource, requested.token)

-- raise(resource, token)
{reserve} WHEN MATCHED THEN UPDATE SET token = GREATEST(f.token, requested.token)

-- visible(resource)
SELECT token FROM holdfast_fence WHERE resource = :resource

-- highest(resource)
{visible} FOR UPDATE

-- record(resource, token)
UPDATE holdfast_fence SET token = :token WHERE resource = :resource

-- countFirst(counter)
INSERT INTO holdfast_fence (resource, token) VALUES (:counter, 1)

-- countNext(counter, seen)
-- An update reads the latest row, so this changes nothing if the snapshot's count is out of date.
UPDATE holdfast_fence SET token = token + 1 WHERE resource = :counter AND token = :seen
