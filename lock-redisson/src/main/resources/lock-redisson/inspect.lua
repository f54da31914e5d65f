-- Lists a lock's native holders and then its unexpired claims, as {id, owner, mode, 1 if it holds or else 0, age in
-- microseconds}. Redisson does not record when a lock was taken, so a native holder's age is 0.
local lock, queue_key = KEYS[1], KEYS[2]
local primary_only = ARGV[2] == '1'

if primary_only then
--#include primary.lua
--#include hidden-replica.lua
end
--#include tokens.lua
--#include queue.lua
--#include ./natives.lua
--#include ./gate.lua

local rows, fields = {}, {}
local names = redis.pcall('HKEYS', lock)
for _, field in ipairs(names) do
  fields[field] = true
end
for _, field in ipairs(names) do
  if is_native(field) then
    local mode = fields.mode and not string.find(field, ':write$') and 'S' or 'X'
    table.insert(rows, { field, 'Redisson client ' .. string.match(field, '^[^:]*'), mode, 1, 0 })
  end
end
local queue = Queue.open(queue_key)
local claim = queue:find(queue.head)
while claim do
  local holds = claim.token ~= NONE
  if claim.expires > now and (not holds or fields[get_owner_field(claim.id, claim.mode)]) then
    table.insert(rows, { claim.id, claim.owner, claim.mode, holds and 1 or 0, now - claim.since })
  end
  claim = queue:find(claim.next)
end
return rows
