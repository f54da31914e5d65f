-- Couples a queue to Redisson's own (native) lock: a claim holds only while it has a field in that lock's hash. Include
-- natives.lua and queue.lua first.

local function is_native(field)
  return string.find(field, '^%x[%x-]*:%-?%d+$') or string.find(field, '^%x[%x-]*:%-?%d+:write$')
end

-- Returns a queue and its gate. sharded is true if native waiters use sharded channels. The claim trying_id does not
-- wait, and takes a free lock even if native clients are waiting, as their own tryLock does.
local function open_gated_queue(lock, queue_key, counter, sharded, trying_id)
  local gate = {}
  local queue = Queue.open(queue_key, counter, gate)
  local blocked_claim -- the eligible claim that a native client blocks
  local yield_millis -- its poll delay, or nil if that client is a holder
  local entered -- whether this script has granted the lock
  local wake_scope -- the native waiters to wake: 'all', 'readers' or nil

  -- Returns a poll delay in milliseconds if claim could enter but must yield to native waiters, or else nil.
  local function get_yield_delay(claim, already_shared)
    if entered or claim.id == trying_id then
      return nil
    elseif already_shared then
      -- Overlapping readers would otherwise starve the native waiters.
      return claim.prev ~= NONE and has_native_waiters(lock, sharded) and 100 or nil
    elseif wake_scope == 'all' then
      start_turn_if_natives_wait(lock, counter, sharded)
    end
    return redis.pcall('EXISTS', get_turn_key(lock, counter)) == 1 and 4 or nil
  end

  -- Never shortens the hash's TTL, because other readers may have longer leases.
  local function extend_ttl(claim)
    local millis = math.ceil((claim.expires - now) / 1000) + 1
    if redis.call('PTTL', lock) < millis then
      redis.call('PEXPIRE', lock, millis)
    end
    if claim.mode == 'S' then
      redis.pcall('SET', get_lease_key(lock, get_owner_field(claim.id, 'S')), 1, 'PX', millis)
    end
  end

  local function write_owner(claim)
    redis.call('HSET', lock, 'mode', claim.mode == 'S' and 'read' or 'write', get_owner_field(claim.id, claim.mode), 1)
    extend_ttl(claim)
    entered = true
  end

  function gate.enter(claim)
    local taken = redis.call('EXISTS', lock) == 1
    if taken and not (claim.mode == 'S' and redis.pcall('HGET', lock, 'mode') == 'read') then
      redis.pcall('DEL', get_turn_key(lock, counter)) -- A native client has used its turn.
      blocked_claim, yield_millis = claim, nil
      return false
    end
    yield_millis = get_yield_delay(claim, taken)
    if yield_millis then
      blocked_claim = claim
      return false
    end
    write_owner(claim)
    wake_scope = wake_scope and claim.mode == 'S' and 'readers' or nil
    return true
  end

  -- A native owner counts even without a lease key, because Redisson 3.52 clients fail to renew some. Only the hash's
  -- expiry then removes it. A field of ours is stale if its queue expired while native readers kept the hash.
  local function is_owner(field)
    local id = string.match(field, '^holdfast:([^:]*)$')
    if id and not queue:find(id) and redis.pcall('PTTL', get_lease_key(lock, field)) == -2 then
      redis.call('HDEL', lock, field)
      return false
    end
    return id or is_native(field)
  end

  -- Removes an owner, and returns whether it was there.
  function gate.evict(field)
    local was_writer = string.find(field, ':write$')
    if not was_writer then
      redis.pcall('DEL', get_lease_key(lock, field))
    end
    if redis.pcall('HDEL', lock, field) ~= 1 then
      return false
    end
    for _, other in ipairs(redis.call('HKEYS', lock)) do
      if other ~= 'mode' and is_owner(other) then
        if was_writer then
          redis.call('HSET', lock, 'mode', 'read') -- A native writer may also have been reading.
        end
        return true
      end
    end
    redis.call('HDEL', lock, 'mode') -- Not DEL: the application may have put fields of its own here.
    wake_scope = 'all'
    return true
  end

  function gate.leave(claim)
    gate.evict(get_owner_field(claim.id, claim.mode))
  end

  -- Like Queue:find_live, but also removes a holder whose field is missing, as after a native forceUnlock.
  function gate.find_live(id)
    local claim = queue:find_live(id)
    if claim and claim.token ~= NONE and redis.pcall('HEXISTS', lock, get_owner_field(id, claim.mode)) ~= 1 then
      queue:remove(claim)
      return false
    end
    return claim
  end

  function gate.extend(claim, lease_millis)
    queue:extend(claim, lease_millis)
    if claim.token ~= NONE then
      extend_ttl(claim)
    end
  end

  function gate.downgrade(claim)
    redis.call('HDEL', lock, get_owner_field(claim.id, 'X'))
    queue:set(claim, 'mode', 'S')
    write_owner(claim)
    wake_scope = 'readers'
  end

  -- Like Queue:get_result. A claim that a native holder blocks gets {result, 'native'}, so that its client subscribes
  -- to native releases. That message can be lost, so its poll delay grows from 5 to 50 ms with its age.
  function gate.get_result(claim)
    if claim == blocked_claim then
      return yield_millis and -yield_millis
        or { -math.max(5, math.min(50, math.floor((now - claim.since) / 8000))), 'native' }
    end
    return queue:get_result(claim)
  end

  -- Like Queue:save, and wakes native waiters with the messages that a native release would send.
  function gate.save(caller_id)
    queue:save(caller_id)
    if blocked_claim and blocked_claim.id ~= caller_id and #queue.stale_fields > 0 then
      -- It has just become eligible, and must start to poll.
      redis.pcall('PUBLISH', 'holdfast:' .. string.match(blocked_claim.id, '^[^-]*'), blocked_claim.id)
    end
    if wake_scope and wake_natives(lock, sharded, wake_scope == 'all') and wake_scope == 'all'
        and not blocked_claim then
      start_turn_if_natives_wait(lock, counter, sharded) -- or this client's next claim would overtake them
    end
  end

  return queue, gate
end
