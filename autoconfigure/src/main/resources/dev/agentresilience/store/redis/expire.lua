-- Ends the unlisted records of one shard, whose keys have no expiry that would let Redis evict them.
--
-- KEYS[1]  the shard's retention set. The other keys are records to look at.
-- ARGV     what the shard's keys start with, and how many members to return
-- Returns members of the set whose time has come.
local retention, start, most = KEYS[1], ARGV[1], ARGV[2]

for index = 2, #KEYS do
  local key = KEYS[index]
  local member = string.sub(key, #start + 1)
  local record = parse(redis.call('GETRANGE', key, 0, LONGEST_HEADER))
  -- First, because a full Redis lets a script add nothing unless it has already written.
  redis.call('ZREM', retention, member)
  if record and hasExpired(record) then
    redis.call('DEL', key)
  elseif record and record.expiresAt > 0 then
    -- An earlier release has written it, with an expiry of Redis's own.
    redis.call('ZADD', retention, record.expiresAt, member)
    redis.call('PERSIST', key)
  end
end
return redis.call('ZRANGEBYSCORE', retention, 0, now, 'LIMIT', 0, most)
