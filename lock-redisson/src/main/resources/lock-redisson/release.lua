-- Removes the claim or native owner with this id, and grants the lock to the eligible waiters. Returns 1, or 0 if it
-- was absent.
local lock, queue_key, counter = KEYS[1], KEYS[2], KEYS[3]
local sharded, id = ARGV[1] == '1', ARGV[2]

--#include primary.lua
--#include ./natives.lua

-- Fast path: a sole holder, in a hash with only its field and the mode, deletes both keys.
local sole_holder_id = string.match(redis.call('HGET', queue_key, 'head') or '', '^(%S+) %. ')
if sole_holder_id == id and redis.pcall('HLEN', lock) == 2
    and redis.call('HEXISTS', lock, get_owner_field(id, 'X')) == 1 then
  redis.call('DEL', lock, queue_key)
  if wake_natives(lock, sharded, true) then
    start_turn_if_natives_wait(lock, counter, sharded)
  end
  return 1
end

--#include tokens.lua
--#include queue.lua
--#include ./gate.lua

begin_writing(queue_key)
local queue, gate = open_gated_queue(lock, queue_key, counter, sharded)
local found = gate.find_live(id)
if found then
  queue:remove(found)
elseif is_native(id) then
  found = gate.evict(id)
elseif not string.find(id, ':', 1, true) then
  -- A field outlives its claim if the queue alone was deleted or evicted.
  gate.evict(get_owner_field(id, 'X'))
  gate.evict(get_owner_field(id, 'S'))
end
queue:grant_eligible()
gate.save()
return found and 1 or 0
