-- The server's clock, read once for each script, and the fencing tokens derived from it.

local time = redis.call('TIME')
local now_text = time[1] .. string.rep('0', 6 - #time[2]) .. time[2]
local now = tonumber(now_text) -- microseconds

-- Returns max(last + 1, now) as a string. The clock covers a lost counter, and the counter covers a backward clock
-- step.
local function next_token(counter)
  local last = tonumber(redis.call('SET', counter, now_text, 'GET'))
  if not last or last < now then
    return now_text
  end
  local token = string.format('%.0f', last + 1) -- tostring keeps only 14 digits
  redis.call('SET', counter, token)
  return token
end
