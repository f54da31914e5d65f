-- Changes a holder's mode to shared, and admits waiting readers.
local lock, queue_key, counter = KEYS[1], KEYS[2], KEYS[3]
local sharded, id = ARGV[1] == '1', ARGV[2]

--#include primary.lua
--#include tokens.lua
--#include queue.lua
--#include ./natives.lua
--#include ./gate.lua

begin_writing(queue_key)
local queue, gate = open_gated_queue(lock, queue_key, counter, sharded)
local claim = gate.find_live(id)
if claim and claim.token ~= NONE and claim.mode == 'X' then
  gate.downgrade(claim)
end
queue:grant_eligible()
gate.save()
return 0
