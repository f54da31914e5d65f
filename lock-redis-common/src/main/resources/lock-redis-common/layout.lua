-- Returns the stored layout version. Unless the client is admin-only, rejects a server that is too old, and stores
-- supported_version if the key is absent.
local version_key = KEYS[1]
local supported_version, admin_only = ARGV[1], ARGV[2] == '1'

local stored = redis.call('GET', version_key)
if admin_only then
  return stored or supported_version
end

-- INFO may be denied, so this probes the newest feature that the scripts use: SET with GET. An expiry of zero is always
-- invalid, so nothing is written, but only an old server reports a syntax error.
if not redis.REDIS_VERSION_NUM
    and string.find(redis.pcall('SET', version_key, supported_version, 'GET', 'EX', 0).err, 'syntax') then
  return redis.error_reply('ERR Locks need Redis 6.2 or later, and this server is older: it lacks SET with GET')
end
if not stored then
  redis.pcall('SET', version_key, supported_version) -- A full server or a read-only user can still connect.
end
return stored or supported_version
