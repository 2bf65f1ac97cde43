-- Deletes a quota's key at the time at which admit.lua would have had it expire.
-- Returns the milliseconds until then, or -1 if it is gone.

local state = redis.call('HGET', KEYS[1], 'state')
if not state then return {-1} end
local _, _, skew, expires = struct.unpack('<dddd', state)
local clock = redis.call('TIME')
local left = expires - skew - (clock[1] * 1000000 + clock[2])
if left > 0 then return {math.ceil(left / 1000)} end
redis.call('DEL', KEYS[1])
return {-1}
