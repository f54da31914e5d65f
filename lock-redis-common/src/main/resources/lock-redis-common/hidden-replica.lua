-- For read-only scripts; include primary.lua first. If the ACL hides the server's role, a no-op write still detects a
-- read-only replica. Other errors of that write are ignored.
if role_is_hidden then
  local reply = redis.pcall('HDEL', KEYS[#KEYS], '')
  if type(reply) == 'table' and string.find(reply.err, 'READONLY', 1, true) then
    return redis.error_reply('READONLY This server is a replica, and locks are kept on the primary')
  end
end
