-- Adds a claim. Returns gate.get_result, or 0 if the lock is busy and the claim may not wait.
local lock, queue_key, counter = KEYS[1], KEYS[2], KEYS[3]
local sharded, id, mode, lease_millis, owner = ARGV[1] == '1', ARGV[2], ARGV[3], tonumber(ARGV[4]), ARGV[5]
local may_wait = ARGV[6] == '1'

--#include primary.lua
--#include tokens.lua
--#include ./natives.lua

-- A native reader's release would remove any reader of ours that has no lease key.
local probe = redis.pcall('PTTL', get_lease_key(lock, get_owner_field(id, 'S')))
if type(probe) == 'table' and (string.find(probe.err, 'permissions') or string.find(probe.err, "can't access")) then
  return redis.error_reply('NOPERM This user also needs the keys {<name>}:* beside each lock')
end

-- Fast path: a free lock needs no queue. Its sole holder expires with queue_key, just before the native hash.
if mode == 'X' and redis.pcall('EXISTS', lock, queue_key, get_turn_key(lock, counter)) == 0 then
  local token = next_token(counter)
  redis.call('HSET', queue_key, 'head', id .. ' . X ' .. token .. ' ' .. now_text .. ' . . ' .. owner)
  redis.call('PEXPIRE', queue_key, ARGV[4])
  redis.call('HSET', lock, 'mode', 'write', get_owner_field(id, 'X'), '1')
  redis.call('PEXPIRE', lock, lease_millis + 2)
  return tonumber(token)
end

local kind = redis.call('TYPE', lock).ok
if kind ~= 'none' and kind ~= 'hash' then
  return redis.error_reply("WRONGTYPE The lock's name is the key of a " .. kind .. ': use another name, or a namespace')
end
-- A no-op write that may allocate, so that a server at maxmemory rejects the claim before any other write.
redis.call('SETNX', counter, 0)

--#include queue.lua
--#include ./gate.lua

local queue, gate = open_gated_queue(lock, queue_key, counter, sharded, not may_wait and id)
local claim = gate.find_live(id)
if claim then
  gate.extend(claim, lease_millis) -- The reply to a duplicate is also valid for a full lease.
end
queue:grant_eligible()
if not claim and (may_wait or queue:can_grant(mode)) then
  claim = queue:append(id, mode, lease_millis, owner)
  queue:grant_eligible()
  if claim.token == NONE and not may_wait then
    queue:remove(claim)
    claim = false
  end
end
local result = claim and gate.get_result(claim) or 0
gate.save(id)
return result
