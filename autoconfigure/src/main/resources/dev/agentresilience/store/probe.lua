-- The key never exists, so this writes nothing, but a replica or a full server refuses it.
redis.call('SET', KEYS[1], '', 'XX')

-- Returns the policy if it can evict. An ACL may forbid INFO, which is no outage.
local memory = redis.pcall('INFO', 'memory')
if type(memory) ~= 'string' then
  return {}
end
local limit = string.match(memory, '\nmaxmemory:(%d+)')
local policy = string.match(memory, '\nmaxmemory_policy:([%w-]+)')
if limit == '0' or policy == nil or policy == 'noeviction' then
  return {}
end
return { policy }
