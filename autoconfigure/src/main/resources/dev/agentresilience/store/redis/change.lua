-- Reads, writes or deletes one record. Returns { written, now, the record afterwards if any }.
local shard, ownKey, retention = shardAt(1), KEYS[4], KEYS[5]
local operation, id, expected, revision, json, state, group, dueIn, expiresIn = unpack(ARGV, 1, 9)
local member = string.sub(ownKey, #retention - #'retention' + 1)

local function remove(record)
  if record.state ~= '' then
    unlist(shard, id, record)
  else
    redis.call('DEL', ownKey)
    redis.call('ZREM', retention, member)
  end
end

local function enlist(shard, id, state, group, dueAt, expiresAt)
  local ofList, ofGroup = indexEntries(state, group, dueAt, id)
  redis.call('ZADD', shard.index, '0', ofList, '0', ofGroup)
  if expiresAt > 0 then
    redis.call('ZADD', shard.expiry, expiresAt, id)
    removeSomeExpired(shard)
  end
end

-- Its second result is true if this very delivery has made the change.
local function change(isAllowed)
  local old = parse(redis.call('HGET', shard.listed, id) or redis.call('GET', ownKey))
  if old and hasExpired(old) then
    remove(old)
    old = nil
  end
  if old and old.revision == revision then
    return { 1, now, old.text }
  end
  if not isAllowed or expected ~= (old and old.revision or '') then
    return { 0, now, old and old.text }
  end
  if old then
    remove(old)
  end
  if operation == 'delete' then
    return { 1, now }, true
  end

  local dueAt = state == '' and 0 or now + dueIn
  local expiresAt = expiresIn == '' and 0 or now + expiresIn
  local header = string.format('%s|%.0f|%.0f|%.0f|%s|%s|',
    revision, old and old.createdAt or now, dueAt, expiresAt, state, group)
  -- A full Redis refuses a script's first write or none, so a record is never left half moved.
  if state ~= '' then
    redis.call('HSET', shard.listed, id, header .. json)
    enlist(shard, id, state, group, dueAt, expiresAt)
  else
    redis.call('SET', ownKey, header .. json)
    if expiresAt > 0 then
      redis.call('ZADD', retention, expiresAt, member)
    end
  end
  return { 1, now, header }, true
end

-- With more keys, add.lua follows.
if #KEYS == 5 then
  return (change(operation ~= 'get'))
end
