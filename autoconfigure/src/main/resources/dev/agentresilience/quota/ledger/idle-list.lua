-- Lists tenants' quotas by when each may have lapsed. Times are milliseconds.
--
-- KEYS[1]  the names, scored by that time
-- ARGV     a name and the time until then, or -1 if its key is gone; or else how many to return

local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)

if not ARGV[2] then
  return redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', string.format('%d', now), 'LIMIT', 0, ARGV[1])
end
if tonumber(ARGV[2]) >= 0 then
  redis.call('ZADD', KEYS[1], string.format('%d', now + ARGV[2]), ARGV[1])
elseif tonumber(redis.call('ZSCORE', KEYS[1], ARGV[1]) or 0) <= now then
  -- A later time means that the tenant has come back since its key was deleted.
  redis.call('ZREM', KEYS[1], ARGV[1])
end
return {}
