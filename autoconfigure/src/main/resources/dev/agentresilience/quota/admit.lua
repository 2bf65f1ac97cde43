-- Decides all limits of one domain, its pace and its cooldown. Times are microseconds.
-- Window.java and LocalLedger.java hold the same rules for one process.
--
-- KEYS[1]  the domain: a hash of `state` and of each limit's log, a list linked from old to new
-- KEYS[2]  the calling process's last reply, for a script that is delivered twice
-- ARGV[1]  the request, as RedisLedger.java writes it

local SECOND = 1000000
local SLOTS = 1000
local LONGEST_MARGIN = 250000
local MOST_PERIODS_OF_DEBT = 10
local CATCH_UP = 10000
local RECHECK = 250000 -- other processes may give tokens back, or leave the line
local HANDOVER = 20000
local IDLE_LIFE = 60 * SECOND
local max, min, floor = math.max, math.min, math.floor

local process, sequence, heedsPause, spacing, pause, throttles, pace, limits, corrections, demands =
  unpack(cjson.decode(ARGV[1]))

local receipt = redis.call('GET', KEYS[2])
if receipt then
  local answered, reply = cmsgpack.unpack(receipt)
  -- A process sends one request at a time, so nobody still waits for an earlier one.
  if sequence <= answered then return reply end
end

local clock = redis.call('TIME')
local now = clock[1] * SECOND + clock[2]
local stored = redis.call('HGET', KEYS[1], 'state')
local state = stored and cmsgpack.unpack(stored) or {
  born = now, now = now, skew = 0, expires = 0, logs = {}, line = {}, sent = 0, throttled = 0,
  pausedUntil = 0, queueingUntil = 0, nextPacedAt = 0, pace = {0, 0, 0}}
-- After a failover to a clock that is behind, time goes on from where it was.
state.skew = max(state.skew, state.now - now)
now = now + state.skew
state.now = now

-- A limit is {name, dimension, amount, period, use that Redis has not heard of}. Its log is
-- {used, first slot, last slot, end of debt}, and an entry {time, amount, next slot}. Slot 0 is none.
-- Nothing is written until the end, so an error or a full Redis leaves the log whole.
local entries, changed, lapsed = {}, {}, {}

local function entryAt(limit, slot)
  local field = string.format('%s:%d', limit[1], slot)
  if entries[field] == nil then
    local packed = redis.call('HGET', KEYS[1], field)
    entries[field] = packed and cmsgpack.unpack(packed)
  end
  return entries[field], field
end

local function amountOf(limit, cost)
  return limit[2] == 4 and cost[2] + cost[3] or cost[limit[2]]
end

local function dropLapsed(limit)
  local log = limit.log
  while log[2] ~= 0 do
    local entry, field = entryAt(limit, log[2])
    if entry[1] + limit[4] + limit.margin > now then return end
    entries[field], lapsed[#lapsed + 1] = false, field
    log[1], log[2] = log[1] - entry[2], entry[3]
  end
  log[3] = 0
end

local function add(limit, amount)
  if amount <= 0 then return end
  local log, slot = limit.log, floor(now / limit.slotLength)
  if log[3] == 0 then
    log[2] = slot
  elseif log[3] ~= slot then
    local last, field = entryAt(limit, log[3])
    last[3], changed[field] = slot, true
  end
  local entry, field = entryAt(limit, slot)
  entries[field], changed[field] = {now, (entry and entry[2] or 0) + amount, 0}, true
  log[1], log[3] = log[1] + amount, slot
  if amount > limit[3] then
    log[4] = max(log[4], now + floor(min(amount / limit[3], MOST_PERIODS_OF_DEBT) * limit[4]))
  end
end

local function subtract(limit, time, amount)
  local entry, field = entryAt(limit, floor(time / limit.slotLength))
  if entry then
    local returned = min(amount, entry[2])
    entry[2], limit.log[1], changed[field] = entry[2] - returned, limit.log[1] - returned, true
  end
end

local function delayOf(limit, amount)
  local log = limit.log
  local excess, slot, fitsAt = log[1] + min(amount, limit[3]) - limit[3], log[2], now
  while excess > 0 and slot ~= 0 do
    local entry = entryAt(limit, slot)
    excess, slot = excess - entry[2], entry[3]
    fitsAt = entry[1] + limit[4] + (now < state.queueingUntil and limit.margin or 0)
  end
  return max(fitsAt, log[4]) - now
end

-- Room is kept for the first waiter of each process that has waited longer. So small requests
-- cannot starve a large one, nor a busy process a quiet one. A place is {cost..., since, expires}.
local function refusalOf(demand)
  local ahead = {0, 0, 0}
  for _, place in pairs(state.line) do
    if place[4] < now - demand[4] then
      for part = 1, 3 do ahead[part] = ahead[part] + place[part] end
    end
  end
  local longest, tightest = spacing > 0 and state.nextPacedAt + ahead[1] * spacing - now or 0, 0
  for index, limit in ipairs(limits) do
    local amount = amountOf(limit, demand) + amountOf(limit, ahead)
    local delay = delayOf(limit, amount)
    if amount > limit[3] then delay = max(delay, HANDOVER) end
    if delay > max(0, longest) then longest, tightest = delay, index end
  end
  return max(0, longest), tightest
end

for _, limit in ipairs(limits) do
  limit.slotLength = max(1, floor(limit[4] / SLOTS))
  limit.margin = min(floor(limit[4] / 64), LONGEST_MARGIN)
  limit.log = state.logs[limit[1]] or {0, 0, 0, 0}
  state.logs[limit[1]] = limit.log
  dropLapsed(limit)
  add(limit, limit[5])
  -- A correction is {difference..., time of the admission}.
  for _, correction in ipairs(corrections) do
    local difference = amountOf(limit, correction)
    if difference < 0 then subtract(limit, correction[4], -difference) else add(limit, difference) end
  end
end

state.throttled = state.throttled + throttles
state.pausedUntil = max(state.pausedUntil, now + pause)
if pace[1] then state.pace = {now, pace[1], pace[2]} end
for other, place in pairs(state.line) do
  if other == process or place[5] <= now then state.line[other] = nil end
end

-- A demand is {cost..., how long it has waited, how much longer it can}.
local paused = heedsPause and state.pausedUntil - now or 0
local admitted, delay, tightest = 0, paused, 0
for _, demand in ipairs(paused == 0 and demands or {}) do
  delay, tightest = refusalOf(demand)
  if delay > 0 then
    if delay <= demand[5] then
      state.line[process] = {demand[1], demand[2], demand[3], now - demand[4], now + RECHECK + SECOND}
      state.queueingUntil = now + delay + SECOND
    end
    break
  end
  for _, limit in ipairs(limits) do add(limit, amountOf(limit, demand)) end
  state.nextPacedAt = max(state.nextPacedAt, now - CATCH_UP) + spacing
  admitted = admitted + 1
end
state.sent = state.sent + admitted

local reply = {admitted, now, delay, min(delay, RECHECK), tightest, paused,
  state.born, state.sent, state.throttled, state.pace[1], state.pace[2], state.pace[3]}
local neededUntil = max(state.pausedUntil, state.pace[1] + 3 * state.pace[3])
for _, limit in ipairs(limits) do
  reply[#reply + 1] = limit.log[1]
  neededUntil = max(neededUntil, now + limit[4] + SECOND, limit.log[4])
end
local extend = state.expires < neededUntil
if extend then state.expires = neededUntil + IDLE_LIFE end

local writes = {'state', cmsgpack.pack(state)}
for field in pairs(changed) do
  writes[#writes + 1] = field
  writes[#writes + 1] = cmsgpack.pack(entries[field])
end
redis.call('HSET', KEYS[1], unpack(writes))
for _, field in ipairs(lapsed) do redis.call('HDEL', KEYS[1], field) end
local life = string.format('%d', floor((state.expires - now) / 1000))
if extend then redis.call('PEXPIRE', KEYS[1], life) end
redis.call('SET', KEYS[2], cmsgpack.pack(sequence, reply), 'PX', life)
return reply
