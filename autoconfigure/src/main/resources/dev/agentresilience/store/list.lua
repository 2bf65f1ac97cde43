-- Merges the lists of the shards in KEYS into one page. Returns { id, record, id, record, ... }.
local state, group, which, afterDueAt, afterId = unpack(ARGV)
local limit = tonumber(ARGV[6])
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
  local record = parse(redis.call('HGET', earliest.listed, earliest.id))
  if not record or record.state ~= state or record.dueAt ~= earliest.dueAt then
    -- Only eviction, or a key deleted by hand, leaves an entry without its record.
    redis.call('ZREM', earliest.index, earliest.entry)
  elseif hasExpired(record) then
    unlist(earliest, earliest.id, record)
  else
    page[#page + 1] = earliest.id
    page[#page + 1] = record.text
  end
  advance(earliest)
end
return page
