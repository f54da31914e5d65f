-- The keys and channels of Redisson's own (native) locks, and the functions that yield to their waiters.
--
-- Every hold is stored in the format of Redisson's read-write lock. Its plain and fair locks treat any existing hash as
-- held, so this one format excludes all three kinds.
--
--   <lock>                               a hash of mode ('read' or 'write'), and a count for each owner
--   {<lock>}:<owner>:rwlock_timeout:1    a reader's own lease. A native reader that leaves drops those without one.
--
-- The other keys and channels are accessed with pcall. For a name with unmatched braces they are in another slot, where
-- Redisson's own scripts fail too, so no native client can use that name.

local TURN_MILLIS = 50

local function add_hash_tag(lock)
  return string.find(lock, '{', 1, true) and lock or '{' .. lock .. '}'
end

local function get_lease_key(lock, field)
  return add_hash_tag(lock) .. ':' .. field .. ':rwlock_timeout:1'
end

local function get_owner_field(id, mode)
  return 'holdfast:' .. id .. (mode == 'X' and ':write' or '')
end

-- While this key exists, a free lock is reserved for native waiters, which need a round trip to acquire it.
local function get_turn_key(lock, counter)
  return string.sub(counter, 1, -#'token' - 1) .. 'turn:' .. lock
end

-- Returns the channels of the read-write lock, of the plain lock, and of the first waiter of the fair lock if any.
local function get_native_channels(lock)
  local name = add_hash_tag(lock)
  local plain = 'redisson_lock__channel:' .. name
  local fair_waiter = redis.pcall('LINDEX', 'redisson_lock_queue:' .. name, 0)
  return 'redisson_rwlock:' .. name, plain, type(fair_waiter) == 'string' and plain .. ':' .. fair_waiter or nil
end

local function has_native_waiters(lock, sharded)
  local counts = redis.pcall('PUBSUB', sharded and 'SHARDNUMSUB' or 'NUMSUB', unpack({ get_native_channels(lock) }))
  return (counts[2] or 0) + (counts[4] or 0) + (counts[6] or 0) > 0
end

local function start_turn_if_natives_wait(lock, counter, sharded)
  if has_native_waiters(lock, sharded) then
    redis.pcall('SET', get_turn_key(lock, counter), 1, 'PX', TURN_MILLIS)
  end
end

-- Returns whether it had a subscriber. Some proxies reject a script whose command names are not literals.
local function publish(sharded, channel, message)
  if sharded then
    return redis.pcall('SPUBLISH', channel, message) ~= 0
  end
  return redis.pcall('PUBLISH', channel, message) ~= 0
end

-- Publishes a native release to the read-write lock's waiters, or to all. Returns whether there was a subscriber.
local function wake_natives(lock, sharded, all)
  -- '1' wakes every waiter that is already blocked. '0' wakes one, even if it is about to block.
  local read_write, plain, fair = get_native_channels(lock)
  local received = publish(sharded, read_write, '1') and publish(sharded, read_write, '0')
  if all then
    received = publish(sharded, plain, '0') or received
    received = fair and publish(sharded, fair, '0') or received
  end
  return received
end
