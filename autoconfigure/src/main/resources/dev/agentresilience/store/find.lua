-- One step of a SCAN on the node of KEYS[1]. Returns the next cursor and then the keys that match,
-- or nothing where the command is forbidden.
local found = redis.pcall('SCAN', ARGV[1], 'MATCH', ARGV[2], 'COUNT', 1000)
if found.err then
  return {}
end
table.insert(found[2], 1, found[1])
return found[2]
