-- Removes a claim, and grants the lock to the eligible waiters. Returns 1, or 0 if the claim was absent.
local lock, counter = KEYS[1], KEYS[2]
local id = ARGV[1]

--#include primary.lua

local sole_holder_id = string.match(redis.call('HGET', lock, 'head') or '', '^(%S+) %. ')
if sole_holder_id == id then
  return redis.call('DEL', lock)
end

--#include tokens.lua
--#include queue.lua

begin_writing(lock)
local queue = Queue.open(lock, counter)
local claim = queue:find_live(id)
if claim then
  queue:remove(claim)
end
queue:grant_eligible()
queue:save()
return claim and 1 or 0
