-- Extends the claims of one bucket. Returns Queue:get_result for each, or 0 if it is absent.
local counter = KEYS[1]
local function get_claim_args(i)
  return KEYS[i + 1], ARGV[2 * i - 1], ARGV[2 * i]
end

--#include primary.lua

local results, queued_indexes = {}, {}
for i = 1, #KEYS - 1 do
  local lock, id, lease_millis = get_claim_args(i)
  local head = redis.pcall('HGET', lock, 'head') or ''
  results[i] = 0
  if type(head) == 'string' then
    local sole_holder_id, token = string.match(head, '^(%S+) %. %S+ (%d+)')
    if sole_holder_id == id then
      redis.call('PEXPIRE', lock, lease_millis)
      results[i] = tonumber(token)
    else
      table.insert(queued_indexes, i)
    end
  elseif not string.find(head.err, 'WRONGTYPE') then -- An overwritten key loses only its own claims.
    redis.call('HGET', lock, 'head') -- Raises the same error, which ends the script.
  end
end
if #queued_indexes == 0 then
  return results
end

--#include tokens.lua
--#include queue.lua

begin_writing(KEYS[2])
for _, i in ipairs(queued_indexes) do
  local lock, id, lease_millis = get_claim_args(i)
  local queue = Queue.open(lock, counter)
  local claim = queue:find_live(id)
  queue:grant_eligible()
  if claim then
    queue:extend(claim, tonumber(lease_millis))
    results[i] = queue:get_result(claim)
  end
  queue:save(id)
end
return results
