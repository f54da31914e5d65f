-- Reads a mark, and raises it if value is given. Returns {previous value, time in microseconds} as strings, because Lua
-- rounds numbers above 2^53. Without keep_millis the mark never expires.
local key = KEYS[1]
local value, keep_millis = ARGV[1], ARGV[2]

--#include primary.lua
if not value then
--#include hidden-replica.lua
end
--#include tokens.lua

-- Compares decimal strings that have no leading zero.
local function is_less(a, b)
  return #a < #b or (#a == #b and a < b)
end

local previous = redis.call('GET', key)
if previous and (not string.find(previous, '^[1-9]%d*$') or is_less('9223372036854775807', previous)) then
  return redis.error_reply('WRONGTYPE The key of this mark holds something that Holdfast did not write')
end
previous = previous or '0'

-- A raise writes even if the value is unchanged: the stored value may not have reached the replicas, and WAIT covers
-- only what precedes a write on the same connection.
if value then
  local new_value = is_less(previous, value) and value or previous
  local millis_left = redis.call('PTTL', key)
  if not keep_millis or millis_left == -1 then
    redis.call('SET', key, new_value)
  elseif millis_left > tonumber(keep_millis) then
    redis.call('SET', key, new_value, 'KEEPTTL')
  else
    redis.call('SET', key, new_value, 'PX', keep_millis)
  end
end
return { previous, now_text }
