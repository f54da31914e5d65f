-- Extends the claims of one slot. Returns gate.get_result for each, or 0 if it is absent.
local counter, sharded = KEYS[1], ARGV[1] == '1'
local function get_claim_args(i)
  return KEYS[2 * i], KEYS[2 * i + 1], ARGV[2 * i], tonumber(ARGV[2 * i + 1])
end

--#include primary.lua
--#include tokens.lua
--#include queue.lua
--#include ./natives.lua
--#include ./gate.lua

begin_writing(KEYS[3])
local results = {}
for i = 1, (#KEYS - 1) / 2 do
  local lock, queue_key, id, lease_millis = get_claim_args(i)
  local queue, gate = open_gated_queue(lock, queue_key, counter, sharded)
  local claim = gate.find_live(id)
  if claim then
    gate.extend(claim, lease_millis)
  end
  queue:grant_eligible()
  results[i] = claim and gate.get_result(claim) or 0
  gate.save(id)
end
return results
