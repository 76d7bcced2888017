"""The Lua that the store runs in Redis. Each script is atomic, and touches one slot of a cluster.

A large value is kept in parts, so that no one command holds Redis up. The value `name` is then the fields `name#0`,
`name#1` and so on, and the field `name#` says how many there are. Until that is written, the parts count for nothing.
"""

from qcuegraph.store.base import RECORD_ID, RESERVATION_S

PART_BYTES = 2 << 20
PARTS_MISSING = -1  # what UPDATE gives if some were lost while the rest were written. It drops the rest
RESERVABLE_SHARE = 0.25  # of `maxmemory`. Redis evicts the oldest of a sample, which must hold something else

# In the scripts on a record, ARGV[1] is the time to live.
_FUNCTIONS = """
local function part_count(name)
  return tonumber(redis.call('HGET', KEYS[1], name .. '#')) or 0
end

local function size_of(name)
  local size = redis.call('HSTRLEN', KEYS[1], name)
  for part = 0, part_count(name) - 1 do size = size + redis.call('HSTRLEN', KEYS[1], name .. '#' .. part) end
  return size
end

local function set_fields(from)
  for i = from, #ARGV, 2 do
    local name, value = ARGV[i], ARGV[i + 1]
    for part = 0, part_count(name) - 1 do redis.call('HDEL', KEYS[1], name .. '#' .. part) end
    redis.call('HDEL', KEYS[1], name .. '#')
    if name:sub(-1) == '#' then redis.call('HDEL', KEYS[1], name:sub(1, -2)) end
    if value == '' then redis.call('HDEL', KEYS[1], name) else redis.call('HSET', KEYS[1], name, value) end
  end
  redis.call('EXPIRE', KEYS[1], ARGV[1])
end
"""

# For each name: its value, or nothing, or for a large one its size and its number of parts, which may be none.
READ = f"""{_FUNCTIONS}
redis.call('EXPIRE', KEYS[1], ARGV[1])
local found = {{}}
for i = 2, #ARGV do
  local size, parts = size_of(ARGV[i]), part_count(ARGV[i])
  if parts > 0 or size > {PART_BYTES} then found[i - 1] = {{size, parts}}
  else found[i - 1] = redis.call('HGET', KEYS[1], ARGV[i]) end
end
return found
"""

SIZES = f"""{_FUNCTIONS}
redis.call('EXPIRE', KEYS[1], ARGV[1])
local sizes = {{}}
for i = 2, #ARGV do sizes[i - 1] = size_of(ARGV[i]) end
return sizes
"""

CREATE = f"""{_FUNCTIONS}
redis.call('HSETNX', KEYS[1], '{RECORD_ID}', ARGV[2])
set_fields(3)
return redis.call('HGET', KEYS[1], '{RECORD_ID}')
"""

UPDATE = f"""{_FUNCTIONS}
if redis.call('HGET', KEYS[1], '{RECORD_ID}') ~= ARGV[2] then return 0 end
for i = 3, #ARGV, 2 do
  local count = ARGV[i]:sub(-1) == '#' and tonumber(ARGV[i + 1]) or 0
  for part = 0, count - 1 do
    if redis.call('HEXISTS', KEYS[1], ARGV[i] .. part) == 0 then
      for other = 0, count - 1 do redis.call('HDEL', KEYS[1], ARGV[i] .. other) end
      return {PARTS_MISSING}
    end
  end
end
set_fields(3)
return 1
"""

# A Redis that is full lets a script go on once it has written. So this begins with EXPIRE, and UPDATE with HDEL, and a
# file that was accepted is still read. CREATE begins with a write that a full Redis refuses.
CLAIM = f"""
redis.call('EXPIRE', KEYS[1], ARGV[1])
local record_id, owner, owned_until = unpack(redis.call('HMGET', KEYS[1], '{RECORD_ID}', 'owner', 'owned_until'))
local clock = redis.call('TIME')
local now = clock[1] + clock[2] / 1e6
if not record_id or (owner ~= ARGV[2] and now < (tonumber(owned_until) or 0)) then return 0 end
redis.call('HSET', KEYS[1], 'owner', ARGV[2], 'owned_until', string.format('%.3f', now + ARGV[3]))
return 1
"""

# In the scripts on reservations, the keys are a sorted set of their ends and a hash of their sizes, which also has
# their total. ARGV[1] is a record's key.
_RESERVATIONS = f"""
local ends, sizes, record, now = KEYS[1], KEYS[2], ARGV[1], tonumber(redis.call('TIME')[1])

local function release(name)
  local size = redis.call('HGET', sizes, name)
  redis.call('ZREM', ends, name)
  if size then
    redis.call('HDEL', sizes, name)
    redis.call('HINCRBY', sizes, 'total', '-' .. size)
  end
  if redis.call('EXISTS', ends, sizes) < 2 then redis.call('DEL', ends, sizes) end
end

local function extend()
  redis.call('ZADD', ends, now + {RESERVATION_S}, record)
  redis.call('EXPIRE', ends, {RESERVATION_S})
  redis.call('EXPIRE', sizes, {RESERVATION_S})
end
"""

# A Redis without `maxmemory` evicts nothing, so it keeps no reservations. Nor does one that will not tell.
RESERVE = f"""{_RESERVATIONS}
local memory = redis.pcall('INFO', 'memory')
local room = {RESERVABLE_SHARE} * (type(memory) == 'string' and tonumber(memory:match('maxmemory:(%d+)')) or 0)
if room == 0 then return 1 end
for _, ended in ipairs(redis.call('ZRANGEBYSCORE', ends, 0, now)) do release(ended) end
release(record)
local total = tonumber(redis.call('HGET', sizes, 'total')) or 0
if total > 0 and total + ARGV[2] > room then return 0 end
redis.call('HSET', sizes, record, ARGV[2])
redis.call('HINCRBY', sizes, 'total', ARGV[2])
extend()
return 1
"""

RENEW = f"""{_RESERVATIONS}
if redis.call('ZSCORE', ends, record) then extend() end
"""

IS_RESERVED = f"""{_RESERVATIONS}
return (tonumber(redis.call('ZSCORE', ends, record)) or 0) > now and 1 or 0
"""

RELEASE = f"""{_RESERVATIONS}
if redis.call('ZSCORE', ends, record) then release(record) end
"""
