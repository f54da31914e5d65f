-- Fails the script on a replica, whose data may be stale. With replica-read-only set to no, a replica would also grant
-- and renew locks unknown to its primary. WAIT is the cheapest command that a replica rejects, but scripts may call it
-- only from Redis 7.2.
local role_is_hidden = false
do
  local reply = (redis.REDIS_VERSION_NUM or 0) >= 0x070200 and redis.pcall('WAIT', 0, 0)
  if type(reply) ~= 'number' then
    local info = redis.pcall('INFO', 'replication')
    local role_text = type(info) == 'string' and info or reply and reply.err or ''
    if string.find(role_text, 'role:slave', 1, true) or string.find(role_text, 'with replica', 1, true) then
      return redis.error_reply('READONLY This server is a replica, and locks are kept on the primary')
    end
    role_is_hidden = type(info) ~= 'string'
  end
end
