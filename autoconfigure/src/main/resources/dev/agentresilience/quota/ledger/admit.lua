-- Decides all limits of one domain, its pace and its cooldown. Times are microseconds.
-- Window, EvenSpacing, BurstLimit and LocalLedger hold the same rules for one process.
--
-- ARGV[1] is the request, as RedisLedger.java writes it. KEYS[1] is the domain's hash:
--   state           the clock, the cooldown, the pace and the totals
--   line            for each process that waits: {its first waiter's cost..., since, expires,
--                   its turn, whether parties wait there}
--   even            for each limit that is spaced evenly: {until, at, owed}
--   bursts          for each limit that parties have used: {last admission, {{lapses by, ready at}}}
--   <limit>         the sum and the ends of the limit's log, and its newest entry
--   <limit>:<slot>  an older entry: time, amount, and the slot of the next
--   <process>       its last reply, for a script that is delivered twice
--   processes       the names of those fields
-- A call of Redis costs more than all the arithmetic, so most runs make three.

local SECOND = 1000000
local SLOTS = 1000
local LONGEST_MARGIN = 250000
local MOST_PERIODS_OF_DEBT = 10
local CATCH_UP = 10000
local RECHECK = 250000 -- other processes may give tokens back, or leave the line
local STRETCH = 1.03
local BURST_STRETCH, BURST_SPANS, LONGEST_BURST_PERIOD = 1.5, 32, 60 * SECOND
local HANDOVER = 20000
local IDLE_LIFE = 60 * SECOND
local STATE, LOG, ENTRY, RECEIPT = '<dddddddddddd', '<dddddddd', '<ddd', '<dd'
local max, min, floor, call, key = math.max, math.min, math.floor, redis.call, KEYS[1]

local process, sequence, heedsPause, spacing, pause, throttles, newPace, newRecovery,
  names, limits, corrections, demands, mayBeEvicted = unpack(cjson.decode(ARGV[1]))
local stored = call('HMGET', key, 'state', 'line', process, 'even', 'bursts', unpack(names))

local receipt = stored[3]
if receipt then
  local answered, _, replyAt = struct.unpack(RECEIPT, receipt)
  -- A process sends one request at a time, so nobody still waits for an earlier one.
  if sequence <= answered then return cmsgpack.unpack(receipt:sub(replyAt)) end
end

local clock = redis.call('TIME')
local now = clock[1] * SECOND + clock[2]
local born, before, skew, expires, sent, throttled, pausedUntil, queueingUntil, nextPacedAt,
  paceAt, pace, recovery =
  struct.unpack(STATE, stored[1] or struct.pack(STATE, now, now, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0))
-- After a failover to a clock that is behind, time goes on from where it was.
skew = max(skew, before - now)
now = now + skew

-- Nothing is written until the end, so an error or a full Redis leaves the logs whole.
local writes, deletions, entries = {}, {}, {}

local function write(field, value)
  writes[#writes + 1] = field
  writes[#writes + 1] = value
end

local function fieldOf(log, slot)
  return string.format('%s:%d', log.name, slot)
end

-- An entry is {time, amount, next slot, whether it changed}. Slot 0 is none.
local function entryAt(log, slot)
  if slot == log.last then return log.newest end
  local field = fieldOf(log, slot)
  if entries[field] == nil then
    local packed = call('HGET', key, field)
    entries[field] = false
    if packed then
      local time, amount, nextSlot = struct.unpack(ENTRY, packed)
      entries[field] = {time, amount, nextSlot, false}
    end
  end
  return entries[field]
end

-- Costs begin {requests, input, output}, and dimension 4 is all tokens.
local function amountOf(log, cost)
  return log.dimension == 4 and cost[2] + cost[3] or cost[log.dimension]
end

local even = stored[4] and cmsgpack.unpack(stored[4]) or {}
for name, spaced in pairs(even) do
  local owed = spaced[3]
  even[name] = spaced[1] > now
    and {spaced[1], now, max(owed - (now - spaced[2]), min(owed, -CATCH_UP))} or nil
end

local function gapOf(log, amount)
  return floor(min(amount / log.limit, 1) * log.period * STRETCH)
end

local bursts = stored[5] and cmsgpack.unpack(stored[5]) or {}
for name, burst in pairs(bursts) do
  local spans = burst[2]
  while spans[1] and spans[1][1] <= now do table.remove(spans, 1) end
  if not spans[1] then bursts[name] = nil end
end

local function burstGapOf(log, amount)
  return floor(amount / log.limit * log.period * BURST_STRETCH)
end

local function admittingParty(log)
  local spans = bursts[log.name] and bursts[log.name][2] or {}
  local lapsesAt = max(now + log.period + log.margin, log.coldUntil)
  local length = max(1, floor(log.period / BURST_SPANS))
  local newest = {(floor(lapsesAt / length) + 1) * length, lapsesAt - burstGapOf(log, log.limit)}
  while spans[1] and spans[#spans][2] <= newest[2] do spans[#spans] = nil end
  if not spans[1] or spans[#spans][1] < newest[1] then spans[#spans + 1] = newest end
  bursts[log.name] = {now, spans}
end

local function add(log, amount)
  if bursts[log.name] and amount ~= 0 then
    local gap = burstGapOf(log, amount)
    for _, span in ipairs(bursts[log.name][2]) do span[2] = span[2] + gap end
  end
  local spaced = even[log.name]
  if spaced then spaced[3] = spaced[3] + gapOf(log, amount) end
  if amount <= 0 then return end
  local slot, newest = floor(now / log.slotLength), log.newest
  if log.last == 0 then
    log.first, log.firstTime, log.newest = slot, now, {now, amount, 0, false}
  elseif log.last ~= slot then
    entries[fieldOf(log, log.last)] = {newest[1], newest[2], slot, true}
    log.newest = {now, amount, 0, false}
  else
    newest[1], newest[2] = now, newest[2] + amount
  end
  log.used, log.last = log.used + amount, slot
  if amount > log.limit then
    local periods = min(amount / log.limit, MOST_PERIODS_OF_DEBT)
    log.debtUntil = max(log.debtUntil, now + floor(periods * log.period))
  end
end

-- While calls queue there is a margin for transit, which never makes one miss its deadline.
local function delayOf(log, amount, patience)
  local excess, slot, fitsAt = log.used + min(amount, log.limit) - log.limit, log.first, now
  while excess > 0 and slot ~= 0 do
    local entry = entryAt(log, slot)
    excess, slot = excess - entry[2], entry[3]
    fitsAt = entry[1] + log.period
    if now < queueingUntil then
      fitsAt = max(fitsAt, min(max(fitsAt + log.margin, log.coldUntil), now + patience))
    end
  end
  return max(fitsAt, log.debtUntil) - now
end

-- Bring each log up to date. A limit is {dimension, amount, period, the process's use that it has
-- not reported, all its use}. A key that has no receipt of the process knows none of its use.
local logs = {}
for index, limit in ipairs(limits) do
  local used, debtUntil, coldUntil, first, firstTime, last, lastTime, lastAmount =
    struct.unpack(LOG, stored[5 + index] or struct.pack(LOG, 0, 0, 0, 0, 0, 0, 0, 0))
  local log = {
    name = names[index], dimension = limit[1], limit = limit[2], period = limit[3],
    slotLength = max(1, floor(limit[3] / SLOTS)), margin = min(floor(limit[3] / 64), LONGEST_MARGIN),
    used = used, debtUntil = debtUntil, coldUntil = coldUntil,
    first = first, firstTime = firstTime, last = last, newest = {lastTime, lastAmount, 0, false}}
  logs[index] = log

  local lapsedBy = now - log.period - log.margin
  while now >= coldUntil and log.first ~= 0 and log.firstTime <= lapsedBy do
    local entry = entryAt(log, log.first)
    log.firstTime = entry[1]
    if entry[1] <= lapsedBy then
      local field = fieldOf(log, log.first)
      deletions[#deletions + 1], entries[field] = field, false
      log.used, log.first = log.used - entry[2], entry[3]
      if log.first == 0 then log.last = 0 end
    end
  end

  add(log, limit[receipt and 4 or 5])
  -- A correction is {difference in cost..., time of the admission}.
  for _, correction in ipairs(corrections) do
    local difference = amountOf(log, correction)
    add(log, difference)
    local entry = difference < 0 and entryAt(log, floor(correction[4] / log.slotLength))
    if entry then
      local returned = min(-difference, entry[2])
      entry[2], entry[4], log.used = entry[2] - returned, true, log.used - returned
    end
  end
end

throttled = throttled + throttles
pausedUntil = max(pausedUntil, now + pause)
if newRecovery > 0 then paceAt, pace, recovery = now, newPace, newRecovery end

local line = stored[2] and cmsgpack.unpack(stored[2]) or {}
for other, place in pairs(line) do
  if other == process or place[5] <= now then line[other] = nil end
end

-- Admit in order. A demand is {cost..., how long it has waited, how much longer it can, whether
-- parties wait, how long it has waited for this turn, how many turns it yields}.
local paused = heedsPause and pausedUntil - now or 0
local admitted, delay, tightest = 0, paused, 0
while delay == 0 and admitted < #demands do
  local demand = demands[admitted + 1]
  -- Room is kept for the first waiter of each process that has waited longer. So small requests
  -- cannot starve a large one, nor a busy process a quiet one.
  -- Where parties wait, the processes take turns, so that one's backlog holds up no other.
  local ahead, turn = {0, 0, 0}, now - demand[7]
  for _, log in ipairs(logs) do
    if even[log.name] or bursts[log.name] then
      turn = max(turn, now - demand[7] + demand[8] * gapOf(log, amountOf(log, demand)))
    end
  end
  for _, place in pairs(line) do
    local byTurns = place[6] and (place[7] or demand[6])
    if byTurns and place[6] < turn or not byTurns and place[4] < now - demand[4] then
      for part = 1, 3 do ahead[part] = ahead[part] + place[part] end
    end
  end
  if spacing > 0 then delay = max(0, nextPacedAt + ahead[1] * spacing - now) end
  for index, log in ipairs(logs) do
    local amount = amountOf(log, demand) + amountOf(log, ahead)
    local needed = max(delayOf(log, amount, demand[5]), amount > log.limit and HANDOVER or 0)
    if even[log.name] then
      local forOthers = gapOf(log, amountOf(log, ahead))
      -- Room is kept also for a waiter that is late for its turn.
      needed = max(needed, max(0, even[log.name][3]) + forOthers)
    end
    if needed > delay then delay, tightest = needed, index end
  end

  local isBurst = false
  if delay == 0 and demand[6] then
    for index, log in ipairs(logs) do
      local burst, gap = bursts[log.name], burstGapOf(log, amountOf(log, demand))
      if burst and gap <= demand[4] + demand[5] then
        local needed =
          min(burst[2][1][2], burst[1] + gap) + burstGapOf(log, amountOf(log, ahead)) - now
        if needed > delay then delay, tightest, isBurst = needed, index, true end
      end
    end
  end

  if delay == 0 then
    for _, log in ipairs(logs) do
      if log.used == 0 and now >= queueingUntil then
        log.coldUntil = now + log.period + min(floor(log.period / 8), LONGEST_MARGIN)
      end
      if demand[6] and log.period <= LONGEST_BURST_PERIOD then admittingParty(log) end
      add(log, amountOf(log, demand))
    end
    nextPacedAt = max(nextPacedAt, now - CATCH_UP) + spacing
    admitted = admitted + 1
  elseif delay <= demand[5] and now >= queueingUntil then
    -- It will queue, so its wait is worked out again with the margin.
    queueingUntil, delay, tightest = now + SECOND, 0, 0
  elseif delay <= demand[5] then
    line[process] = {demand[1], demand[2], demand[3], now - demand[4], now + RECHECK + SECOND,
      turn, demand[6]}
    if demand[6] and tightest > 0 and not isBurst then
      local spaced = even[names[tightest]] or {0, now, 0}
      spaced[1], even[names[tightest]] = max(spaced[1], now + delay + SECOND), spaced
    end
    queueingUntil = now + delay + SECOND
  end
end
sent = sent + admitted

-- Answer and store.
local reply = {admitted, now, delay, min(delay, RECHECK), tightest, paused,
  born, sent, throttled, paceAt, pace, recovery}
local neededUntil = max(pausedUntil, paceAt + 3 * recovery)
for _, log in ipairs(logs) do
  reply[#reply + 1] = log.used
  neededUntil = max(neededUntil, now + log.period + SECOND, log.debtUntil)
  write(log.name, struct.pack(LOG, log.used, log.debtUntil, log.coldUntil,
    log.first, log.firstTime, log.last, log.newest[1], log.newest[2]))
end
for field, entry in pairs(entries) do
  if entry and entry[4] then write(field, struct.pack(ENTRY, entry[1], entry[2], entry[3])) end
end
local function keep(field, value, wasStored)
  if next(value) then
    write(field, cmsgpack.pack(value))
  elseif wasStored then
    deletions[#deletions + 1] = field
  end
end
keep('even', even, stored[4])
keep('bursts', bursts, stored[5])
keep('line', line, stored[2])

-- A newcomer clears away the replies of processes that have been silent for the longest period.
if not receipt then
  local known, kept = call('HGET', key, 'processes'), {process}
  for _, other in ipairs(known and cmsgpack.unpack(known) or {}) do
    local _, keptUntil = struct.unpack(RECEIPT, call('HGET', key, other))
    table.insert(keptUntil > now and kept or deletions, other)
  end
  write('processes', cmsgpack.pack(kept))
end

local extend = expires < neededUntil
if extend then expires = neededUntil + IDLE_LIFE end
call('HSET', key,
  'state', struct.pack(STATE, born, now, skew, expires, sent, throttled, pausedUntil,
    queueingUntil, nextPacedAt, paceAt, pace, recovery),
  process, struct.pack(RECEIPT, sequence, expires) .. cmsgpack.pack(reply),
  unpack(writes))
for _, field in ipairs(deletions) do call('HDEL', key, field) end
if mayBeEvicted then
  call('PERSIST', key)
elseif extend then
  call('PEXPIRE', key, string.format('%d', floor((expires - now) / 1000)))
end
return reply
