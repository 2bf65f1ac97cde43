-- One step of a SCAN on the node of KEYS[1]. Returns the next cursor, then the keys that expire.
local found = redis.call('SCAN', ARGV[1], 'MATCH', ARGV[2], 'COUNT', ARGV[3])
local reply = { found[1] }
for _, key in ipairs(found[2]) do
  -- A key of another slot may be refused, and is then left to expire.lua.
  if redis.pcall('PTTL', key) ~= -1 then
    reply[#reply + 1] = key
  end
end
return reply
