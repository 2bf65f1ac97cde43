-- Counts the processes, and carries the cooldowns of all domains. Times are milliseconds.
--
-- KEYS[1]  processes, scored by when each is taken for gone
-- KEYS[2]  paused domains, scored by the end of the pause
-- ARGV     the process, how long to count it (0 as it leaves), and optionally a domain and its pause
-- Returns the number of processes, then each paused domain and its time left.

local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)

local function keepFor(key, member, length)
  redis.call('ZADD', key, string.format('%d', now + length), member)
  if redis.call('PTTL', key) < length then redis.call('PEXPIRE', key, string.format('%d', length)) end
end

keepFor(KEYS[1], ARGV[1], tonumber(ARGV[2]))
if ARGV[3] and now + ARGV[4] > tonumber(redis.call('ZSCORE', KEYS[2], ARGV[3]) or 0) then
  keepFor(KEYS[2], ARGV[3], tonumber(ARGV[4]))
end
for _, key in ipairs(KEYS) do redis.call('ZREMRANGEBYSCORE', key, '-inf', string.format('%d', now)) end

local reply = {redis.call('ZCARD', KEYS[1])}
-- Whoever announces a pause hears of the others at its next poll.
local pauses = ARGV[3] and {} or redis.call('ZRANGE', KEYS[2], 0, -1, 'WITHSCORES')
for index = 1, #pauses, 2 do
  reply[index + 1], reply[index + 2] = pauses[index], pauses[index + 1] - now
end
return reply
