-- Merges the lists of the shards in KEYS into one page. Returns { id, record, id, record, ... },
-- or each id with only its due time, which reads no record.
local state, group, which, afterDueAt, afterId = unpack(ARGV)
local limit = tonumber(ARGV[6])
local withContent = ARGV[7] == 'content'
local batchSize = math.min(limit, math.ceil(limit / (#KEYS / 3)) + 8)
local last = '(' .. indexEntry(state, group, which == 'due' and now or 999999999999999, '~')

-- Moves to the shard's next index entry, which is nil at the end of its list.
local function advance(shard)
  shard.position = shard.position + 1
  if shard.position > #shard.batch and shard.mayHaveMore then
    shard.batch = redis.call('ZRANGEBYLEX', shard.index, '(' .. shard.entry, last, 'LIMIT', 0, batchSize)
    shard.position, shard.mayHaveMore = 1, #shard.batch == batchSize
  end
  shard.entry = shard.batch[shard.position]
  if shard.entry then
    local dueAt, id = string.match(shard.entry, '(%d+)|([^|]*)$', #state + #group + 3)
    shard.dueAt, shard.id = tonumber(dueAt), id
  end
end

-- Lua's own "<" on text follows the server's locale, and the index does not.
local function comesBefore(a, b)
  if a.dueAt ~= b.dueAt then
    return a.dueAt < b.dueAt
  end
  for at = 1, math.min(#a.id, #b.id) do
    local difference = string.byte(a.id, at) - string.byte(b.id, at)
    if difference ~= 0 then
      return difference < 0
    end
  end
  return #a.id < #b.id
end

-- The shard's current record, or nil where it has gone.
local function contentOf(shard)
  local record = parse(redis.call('HGET', shard.listed, shard.id))
  if not record or record.state ~= state or record.dueAt ~= shard.dueAt then
    -- Only eviction, or a key deleted by hand, leaves an entry without its record.
    redis.call('ZREM', shard.index, shard.entry)
  elseif hasExpired(record) then
    unlist(shard, shard.id, record)
  else
    return record.text
  end
end

local function dueTimeOf(shard)
  local expiresAt = tonumber(redis.call('ZSCORE', shard.expiry, shard.id))
  local lives = not (expiresAt and expiresAt <= now) and redis.call('HEXISTS', shard.listed, shard.id) == 1
  return (lives or contentOf(shard)) and shard.dueAt
end

local shards = {}
for first = 1, #KEYS, 3 do
  local shard = shardAt(first)
  removeSomeExpired(shard)
  shard.entry = indexEntry(state, group, tonumber(afterDueAt), afterId)
  shard.batch, shard.position, shard.mayHaveMore = {}, 0, true
  advance(shard)
  shards[#shards + 1] = shard
end

local page = {}
while #page < 2 * limit do
  local earliest
  for _, shard in ipairs(shards) do
    if shard.entry and (not earliest or comesBefore(shard, earliest)) then
      earliest = shard
    end
  end
  if not earliest then
    break
  end
  local value = (withContent and contentOf or dueTimeOf)(earliest)
  if value then
    page[#page + 1] = earliest.id
    page[#page + 1] = value
  end
  advance(earliest)
end
return page
