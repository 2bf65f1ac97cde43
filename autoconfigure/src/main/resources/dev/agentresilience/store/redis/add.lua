
-- Follows change.lua, and makes its change together with additions to totals, or neither.
-- Returns { the text of each total afterwards or '', then what change.lua returns }.
--
-- KEYS[6..8]  the keys of the totals' shard
-- ARGV[10..]  for each total: id, group, expiresIn, and the amounts spent, reserved and limit
--
-- Lua's numbers are exact only up to 2^53, so an amount is a pair: its whole part, which may be
-- negative, and its twelve decimals.
local ONE = 1e12
local totals = shardAt(6)

local function amountAt(at)
  return ARGV[at] ~= '' and { tonumber(ARGV[at]), tonumber(ARGV[at + 1]) }
end

local function plus(a, b)
  local carry = a[2] + b[2] >= ONE and 1 or 0
  local whole = a[1] + b[1] + carry
  return whole < 0 and { 0, 0 } or { whole, a[2] + b[2] - carry * ONE }
end

local function isAbove(a, b)
  return a[1] > b[1] or (a[1] == b[1] and a[2] > b[2])
end

local fits, additions = true, {}
for at = 10, #ARGV, 9 do
  local record = parse(redis.call('HGET', totals.listed, ARGV[at]))
  if record and hasExpired(record) then
    unlist(totals, ARGV[at], record)
    record = nil
  end
  local each = { id = ARGV[at], group = ARGV[at + 1], expiresIn = ARGV[at + 2], before = '' }
  local a, b, c, d = 0, 0, 0, 0
  if record then
    each.header, each.before = string.match(record.text, '^([^{]*|)(.*)$')
    a, b, c, d = string.match(each.before, '^{"v":1,"spent":(%d+)%.(%d+),"reserved":(%d+)%.(%d+)}$')
  end
  if a then
    local spent = plus({ tonumber(a), tonumber(b) }, amountAt(at + 3))
    local reserved = plus({ tonumber(c), tonumber(d) }, amountAt(at + 5))
    local limit = amountAt(at + 7)
    fits = fits and not (limit and isAbove(plus(spent, reserved), limit))
    each.after = string.format('{"v":1,"spent":%.0f.%012.0f,"reserved":%.0f.%012.0f}',
      spent[1], spent[2], reserved[1], reserved[2])
  else
    fits = false
  end
  additions[#additions + 1] = each
end

local changed, isNew = change(fits)
local reply = {}
for index, each in ipairs(additions) do
  reply[index] = isNew and each.after or each.before
  if isNew then
    if not each.header then
      local expiresAt = each.expiresIn == '' and 0 or now + each.expiresIn
      each.header = string.format('total|%.0f|%.0f|%.0f|totals|%s|', now, now, expiresAt, each.group)
      enlist(totals, each.id, 'totals', each.group, now, expiresAt)
    end
    redis.call('HSET', totals.listed, each.id, each.header .. each.after)
  end
end
for _, value in ipairs(changed) do
  reply[#reply + 1] = value
end
return reply
