-- The start of change.lua, list.lua and expire.lua.
--
-- A record is the text  revision|createdAt|dueAt|expiresAt|state|group|json  with 0 or nothing for
-- what it lacks. No key has an expiry, so a volatile-* policy evicts none. Unlisted, a record has a
-- key of its own, which the shard's retention set names by its end. Listed, it lives in three keys
-- that its shard shares, so that a script can name in advance every key that it touches:
--   listed  a hash from id to record
--   index   a set, sorted as text, of  state||dueAt|id  and  state|group|dueAt|id
--   expiry  a sorted set of the ids that expire, by time

local LONGEST_HEADER = 300

local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)

local function shardAt(first)
  return { listed = KEYS[first], index = KEYS[first + 1], expiry = KEYS[first + 2] }
end

local function parse(text)
  if not text or text == '' then
    return nil
  end
  local revision, createdAt, dueAt, expiresAt, state, group =
    string.match(text, '^([^|]*)|(%d+)|(%d+)|(%d+)|([^|]*)|([^|]*)|')
  return {
    text = text, revision = revision, createdAt = tonumber(createdAt), dueAt = tonumber(dueAt),
    expiresAt = tonumber(expiresAt), state = state, group = group,
  }
end

local function hasExpired(record)
  return record.expiresAt > 0 and record.expiresAt <= now
end

local function indexEntry(state, group, dueAt, id)
  return string.format('%s|%s|%015.0f|%s', state, group, dueAt, id)
end

-- A record's entries in the whole list and in its group's, which are the same where it has none.
local function indexEntries(state, group, dueAt, id)
  local entry = indexEntry(state, '', dueAt, id)
  return entry, group == '' and entry or indexEntry(state, group, dueAt, id)
end

local function unlist(shard, id, record)
  redis.call('HDEL', shard.listed, id)
  redis.call('ZREM', shard.index, indexEntries(record.state, record.group, record.dueAt, id))
  if record.expiresAt > 0 then
    redis.call('ZREM', shard.expiry, id)
  end
end

-- More than a write can add, so expired records cannot pile up while their shard is in use.
local function removeSomeExpired(shard)
  for _, id in ipairs(redis.call('ZRANGEBYSCORE', shard.expiry, 0, now, 'LIMIT', 0, 16)) do
    local record = parse(redis.call('HGET', shard.listed, id))
    if record and hasExpired(record) then
      unlist(shard, id, record)
    else
      redis.call('ZREM', shard.expiry, id)
    end
  end
end

