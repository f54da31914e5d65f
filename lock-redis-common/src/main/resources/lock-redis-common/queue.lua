-- One lock's queue of leased claims: a doubly linked list in a hash, so that no step depends on its length. Include
-- tokens.lua first. Changes are made in memory, and written by save().
--
--   head        the record of the first claim
--   claim:<id>  the record of each other claim
--   tail        the id of the last claim
--   waiter      the id of the first claim that does not hold the lock
--
-- A record is "<id> <expires> <mode> <token> <since> <prev> <next> <owner>". Times are in microseconds, mode is X or S,
-- and a dot is an absent value. Until a second claim arrives, head may be the only field and have no <expires>: the
-- holder then expires with the key.

local NONE = '.'
local Queue = {}
Queue.__index = Queue

local function decode_claim(record)
  local id, expires, mode, token, since, prev, next, owner =
    string.match(record, '^(%S+) (%S+) (%S+) (%S+) (%S+) (%S+) (%S+) (.*)$')
  return {
    id = id, expires = tonumber(expires), mode = mode, token = token, since = since, prev = prev, next = next,
    owner = owner,
  }
end

local function encode_claim(claim)
  return claim.id .. ' ' .. string.format('%.0f', claim.expires) .. ' ' .. claim.mode .. ' ' .. claim.token .. ' '
    .. claim.since .. ' ' .. claim.prev .. ' ' .. claim.next .. ' ' .. claim.owner
end

-- Lua's stack limits how many values unpack may return.
local CHUNK_SIZE = 1000
local function unpack_chunk(values, first)
  return unpack(values, first, math.min(first + CHUNK_SIZE - 1, #values))
end

-- Performs a first write that allocates no memory. A server at maxmemory then lets the script finish, and a read-only
-- server rejects it instead of replying from stale data.
local function begin_writing(key)
  redis.call('HDEL', key, '')
end

-- The optional gate couples the queue to an external lock. gate.enter(claim) is called when a claim is eligible, and
-- returns whether it acquired that lock. gate.leave(claim) is called when a holder is removed.
function Queue.open(key, counter, gate)
  local self = setmetatable({
    key = key, counter = counter, gate = gate, head = NONE, tail = NONE, waiter = NONE,
    claims = {}, changed = {}, stale_fields = {}, granted = {}, max_lease_millis = 0,
  }, Queue)
  local stored = redis.call('HMGET', key, 'head', 'tail', 'waiter')
  if stored[1] then
    local head = decode_claim(stored[1])
    head.expires = head.expires or now + (redis.call('PTTL', key) + 1) * 1000
    self.claims[head.id] = head
    self.head, self.tail, self.waiter = head.id, stored[2] or head.id, stored[3] or NONE
  end
  return self
end

-- Returns a claim, expired or not, or false.
function Queue:find(id)
  if self.claims[id] == nil then
    local record = id ~= NONE and redis.call('HGET', self.key, 'claim:' .. id)
    self.claims[id] = record and decode_claim(record)
  end
  return self.claims[id]
end

function Queue:set(claim, field, value)
  claim[field] = value
  self.changed[claim.id] = claim
end

function Queue:extend(claim, lease_millis)
  self:set(claim, 'expires', now + lease_millis * 1000)
  self.max_lease_millis = math.max(self.max_lease_millis, lease_millis)
end

function Queue:append(id, mode, lease_millis, owner)
  local claim = { id = id, mode = mode, token = NONE, since = now_text, prev = self.tail, next = NONE, owner = owner }
  self.claims[id] = claim
  self:extend(claim, lease_millis)
  if self.tail == NONE then
    self.head = id
  else
    self:set(self:find(self.tail), 'next', id)
  end
  self.tail = id
  if self.waiter == NONE then
    self.waiter = id
  end
  return claim
end

function Queue:remove(claim)
  local prev, next = self:find(claim.prev), self:find(claim.next)
  if prev then
    self:set(prev, 'next', claim.next)
    table.insert(self.stale_fields, 'claim:' .. claim.id)
  else
    self.head = claim.next
    table.insert(self.stale_fields, 'claim:' .. claim.next) -- its record moves to 'head'
  end
  if next then
    self:set(next, 'prev', claim.prev)
  else
    self.tail = claim.prev
  end
  if self.waiter == claim.id then
    self.waiter = claim.next
  end
  self.claims[claim.id], self.changed[claim.id] = false, nil
  if self.gate and claim.token ~= NONE then
    self.gate.leave(claim)
  end
end

-- Returns an unexpired claim, or false. An expired one is removed, so that a backward clock step cannot revive it.
function Queue:find_live(id)
  local claim = self:find(id)
  if claim and claim.expires <= now then
    self:remove(claim)
    return false
  end
  return claim
end

-- Returns the claim whose id is node[link], after removing the expired claims at that position.
function Queue:follow_link(node, link)
  while self:find(node[link]) and not self:find_live(node[link]) do
  end
  return self:find(node[link])
end

-- Grants the lock to every eligible waiter. A grant does not change the claim's expiry.
function Queue:grant_eligible()
  local head = self:follow_link(self, 'head')
  while head and (head.token == NONE or head.mode == 'S') do
    local claim = self:follow_link(self, 'waiter')
    local eligible = claim and (claim == head or claim.mode == 'S')
    if not eligible or (self.gate and not self.gate.enter(claim)) then
      return
    end
    self:set(claim, 'token', next_token(self.counter))
    self:set(claim, 'since', now_text)
    self.waiter = claim.next
    table.insert(self.granted, claim)
  end
end

-- Tells whether a new claim would be granted at once. Call grant_eligible() first.
function Queue:can_grant(mode)
  return self.head == NONE or (self.waiter == NONE and mode == 'S' and self:find(self.head).mode == 'S')
end

-- Returns a holder's token, or a waiter's negated poll delay in milliseconds: until its predecessor expires, or one
-- second if only the gate blocks it. Call grant_eligible() first.
function Queue:get_result(claim)
  if claim.token ~= NONE then
    return tonumber(claim.token)
  end
  local predecessor = self:follow_link(claim, 'prev')
  return predecessor and -math.ceil((predecessor.expires - now) / 1000) or -1000
end

-- Writes the changes, and publishes each new grant except that of caller_id, which is in the script's reply.
function Queue:save(caller_id)
  if self.head == NONE then
    redis.call('DEL', self.key)
    return
  end
  local fields = { 'tail', self.tail, 'waiter', self.waiter }
  for id, claim in pairs(self.changed) do
    table.insert(fields, id == self.head and 'head' or 'claim:' .. id)
    table.insert(fields, encode_claim(claim))
  end
  if #fields > 4 then
    for first = 1, #self.stale_fields, CHUNK_SIZE do
      redis.call('HDEL', self.key, unpack_chunk(self.stale_fields, first))
    end
    for first = 1, #fields, CHUNK_SIZE do
      redis.call('HSET', self.key, unpack_chunk(fields, first))
    end
  end
  if self.max_lease_millis > 0 and redis.call('PTTL', self.key) <= self.max_lease_millis then
    redis.call('PEXPIRE', self.key, self.max_lease_millis + 1)
  end
  for _, claim in ipairs(self.granted) do
    if claim.id ~= caller_id then
      -- The ACL may deny the channel. The waiter then learns of the grant by polling.
      redis.pcall('PUBLISH', 'holdfast:' .. string.match(claim.id, '^[^-]*'), claim.id .. ' ' .. claim.token)
    end
  end
end
