-- The key never exists, so this writes nothing, but a replica or a full server refuses it.
redis.call('SET', KEYS[1], '', 'XX')

-- Returns the eviction policy in force. It is empty where an ACL forbids INFO, which is no outage.
local memory = redis.pcall('INFO', 'memory')
if type(memory) ~= 'string' then
  return { '' }
end
if string.match(memory, '\nmaxmemory:(%d+)') == '0' then
  return { 'noeviction' }
end
return { string.match(memory, '\nmaxmemory_policy:([%w-]+)') or '' }
