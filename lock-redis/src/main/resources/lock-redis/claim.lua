-- Adds a claim. Returns Queue:get_result, or 0 if the lock is busy and the claim may not wait.
local lock, counter = KEYS[1], KEYS[2]
local id, mode, lease_millis, owner, may_wait = ARGV[1], ARGV[2], ARGV[3], ARGV[4], ARGV[5] == '1'

--#include primary.lua
--#include tokens.lua

-- Fast path: a free lock needs no queue. Its sole holder expires with the key.
local token = next_token(counter)
local record = id .. ' . ' .. mode .. ' ' .. token .. ' ' .. now_text .. ' . . ' .. owner
if redis.call('HSETNX', lock, 'head', record) == 1 then
  redis.call('PEXPIRE', lock, lease_millis)
  return tonumber(token)
end

--#include queue.lua

local queue = Queue.open(lock, counter)
local claim = queue:find_live(id)
queue:grant_eligible()
if claim then
  queue:extend(claim, tonumber(lease_millis)) -- The reply to a duplicate is also valid for a full lease.
elseif may_wait or queue:can_grant(mode) then
  claim = queue:append(id, mode, tonumber(lease_millis), owner)
  queue:grant_eligible()
end
local result = claim and queue:get_result(claim) or 0
queue:save(id)
return result
