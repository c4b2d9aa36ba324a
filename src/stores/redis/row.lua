-- The steps of src/stores/store.hpp, on a row kept in one hash, KEYS[1]:
--   h        "GENERATION STATE VERSION WRITES CELLS FORGOTTEN MARKS"
--   d        the directory
--   m        ";WRITER SEQUENCE SUMS" for each mark, least recently used first
--   c<field> a cell
-- An ordered row also has KEYS[2], a sorted set of the cells' names, less the tombstones.
--
-- Neither key is ever deleted or emptied: while a slot migrates, a script cannot make a key again.
-- So the sorted set always holds '' too.
--
-- A script cannot be rolled back, so each step makes all its checks before its first write. Lua's
-- numbers are exact only below 2^53, so users' amounts stay text.
--
-- ARGV is the step, "1" if a WAIT follows, and the step's arguments.
-- The answer is {status, h, d, sums or cursor, lists of names and values}.

local call, ARGV, tonumber = redis.call, ARGV, tonumber
local row, order, step = KEYS[1], KEYS[2], ARGV[1]
local FILLING, OPEN, SEALED, DROPPED = '0', '1', '2', '3'
local DONE, REFUSED, CONFLICT, FORGOTTEN = 0, 1, 2, 3

-- Returns the next cursor, and lists of names and values, until either limit is reached. HSCAN cannot
-- limit bytes, so its count starts small and doubles.
local function scan_cells(cursor, max_count, max_bytes)
  local lists, count, bytes, scan_count = {}, 0, 0, 2
  repeat
    local page = call('HSCAN', row, cursor, 'MATCH', 'c*', 'COUNT', math.min(scan_count, max_count - count))
    local list = page[2]
    for i = 1, #list do bytes = bytes + #list[i] end
    cursor, lists[#lists + 1], count = page[1], list, count + #list / 2
    scan_count = math.min(2 * scan_count, 512)
  until cursor == '0' or count >= max_count or bytes >= max_bytes
  return cursor, lists
end

if step == 'page' or step == 'newest' then
  local stored = call('HMGET', row, 'h', 'd')
  local max_count, max_bytes = tonumber(ARGV[4]), tonumber(ARGV[5])
  if step == 'page' then
    -- Each server process seeds its hash function anew, so a cursor names the process that made it.
    local function get_process_prefix()
      local info = redis.pcall('INFO', 'server')
      return (type(info) == 'string' and string.match(info, 'run_id:(%x+)') or '') .. ':'
    end
    local prefix, start = string.match(ARGV[3], '^(%x*:)(%d+)$')
    if not prefix or prefix ~= get_process_prefix() then prefix, start = nil, '0' end
    local cursor, lists = scan_cells(start, max_count, max_bytes)
    return {DONE, stored[1], stored[2], cursor == '0' and '' or (prefix or get_process_prefix()) .. cursor, lists}
  end
  local list, bytes = {}, 0
  for i, name in ipairs(call('ZREVRANGEBYLEX', order, ARGV[3], '[c', 'LIMIT', 0, ARGV[4])) do
    if bytes >= max_bytes then return {DONE, stored[1], stored[2], string.sub(list[#list - 1], 2), {list}} end
    local value = call('HGET', row, name)
    list[2 * i - 1], list[2 * i], bytes = name, value, bytes + #name + #(value or '')
  end
  return {DONE, stored[1], stored[2], '', {list}}
end

local stored = call('HMGET', row, 'h', 'd', 'm')
local header, directory, marks = stored[1], stored[2] or '', stored[3] or ''
local generation, state, version, writes, cells, forgotten, mark_count =
  string.match(header or '1 1 0 0 0 0 0', '^(%d+) (%d) (%d+) (%d+) (%d+) (%d+) (%d+)$')
if not generation then return redis.error_reply('WRONGTYPE this key is not a row of splitkey') end

local function save(result)
  header = generation .. ' ' .. state ..
    string.format(' %d %d %d %d %d', version, writes, cells, forgotten, mark_count)
  call('HSET', row, 'h', header, 'd', directory, 'm', marks)
  return {DONE, header, directory, result}
end

-- WAIT covers only what its own connection wrote, and this answer may rest on another's write.
local function unchanged(status, sums)
  if header and ARGV[2] == '1' then call('HSET', row, 'h', header) end
  return {status, header, directory, sums}
end

-- Unlike the other steps, this answers as HMGET does.
if step == 'fields' then
  unchanged()
  return call('HMGET', row, 'h', 'd', unpack(ARGV, 3))
end

-- Lua's own comparison follows the server's locale.
local function precedes(a, b)
  for i = 1, math.min(#a, #b) do
    local x, y = string.byte(a, i), string.byte(b, i)
    if x ~= y then return x < y end
  end
  return #a < #b
end

local function put(first, last)
  cells = cells + call('HSET', row, unpack(ARGV, first, last))
  for i = first, order and last or 0, 2 do
    if ARGV[i + 1] == '\255' then call('ZREM', order, ARGV[i]) else call('ZADD', order, 0, ARGV[i]) end
  end
end

local function add(name, amount, limit)
  local old = call('HGET', row, name)
  if limit ~= '' then
    local sum = tonumber(old or 0) + tonumber(amount)
    if tonumber(amount) < 0 then
      if sum < 0 then return 'x' end
    elseif sum > tonumber(limit) then
      return 'x'
    end
  end
  local sum = redis.pcall('HINCRBY', row, name, amount)
  if type(sum) == 'table' then
    if string.find(sum.err, 'overflow', 1, true) then return 'x' end
    error(sum)
  end
  if not old then cells = cells + 1 end
  return math.abs(sum) < 2 ^ 53 and string.format('%d', sum) or call('HGET', row, name)
end

-- The operations come in runs of one kind: the kind, how many arguments follow, and those.
local function apply(at)
  local sums = {}
  if order then call('ZADD', order, 0, '') end
  while ARGV[at] do
    local kind, first, last = ARGV[at], at + 2, at + 1 + ARGV[at + 1]
    if kind == 'put' then
      put(first, last)
    elseif kind == 'erase' then
      cells = cells - call('HDEL', row, unpack(ARGV, first, last))
      if order then call('ZREM', order, unpack(ARGV, first, last)) end
    elseif kind == 'add' then
      for i = first, last, 3 do sums[#sums + 1] = add(ARGV[i], ARGV[i + 1], ARGV[i + 2]) end
    else
      for i = first, last, 2 do
        local old = call('HGET', row, ARGV[i])
        if not old or precedes(old, ARGV[i + 1]) == (kind == 'greater') then put(i, i + 1) end
      end
    end
    at = last + 1
  end
  return table.concat(sums, ',')
end

-- Returns the cursor of the next page, or nil once the row has no cells. A cursor of another process
-- only skips cells, which the next pass from '0' removes.
local function remove_page(start, max_count, max_bytes)
  local cursor, lists = scan_cells(start, max_count, max_bytes)
  for _, list in ipairs(lists) do
    local names = {}
    for i = 2, #list, 2 do names[i / 2] = list[i - 1] end
    for first = 1, #names, 2000 do
      local last = math.min(first + 1999, #names)
      cells = math.max(0, cells - call('HDEL', row, unpack(names, first, last)))
      if order then call('ZREM', order, unpack(names, first, last)) end
    end
  end
  if cursor ~= '0' or (start ~= '0' and tonumber(cells) > 0) then return cursor end
  if order then call('ZREMRANGEBYLEX', order, '[c', '+') end
  cells = 0
end

-- A full server refuses a script whose first write could take memory. A removal comes first in the
-- steps that delete a key, so that deleting can make room. A move that has targets is still refused.
if step == 'seal' or step == 'drop' or (step == 'direct' and not string.find(ARGV[4], ' >', 1, true)) then
  call('HDEL', row, '')
end

if step == 'write' then
  local writer, sequence, claim = ';' .. ARGV[4] .. ' ', ARGV[5], ARGV[8]
  local mark = string.find(marks, writer, 1, true)
  local floor, mark_end = forgotten, nil
  if mark then
    local sums
    floor, sums, mark_end = string.match(marks, '^(%d+) ([^;]*)()', mark + #writer)
    if floor == sequence then return unchanged(DONE, sums) end
  end
  if tonumber(sequence) <= tonumber(floor) then return unchanged(FORGOTTEN) end
  if state ~= OPEN or generation ~= ARGV[3] or
      (directory ~= '' and string.sub(directory, 1, #claim) ~= claim) then
    return unchanged(REFUSED)
  end
  if ARGV[7] ~= '' and ARGV[7] ~= version then return unchanged(CONFLICT) end

  local sums = apply(13)
  version, writes = version + ARGV[12], writes + ARGV[6]
  if directory == '' then directory = ARGV[9] end
  if mark then
    marks = string.sub(marks, 1, mark - 1) .. string.sub(marks, mark_end)
    mark_count = mark_count - 1
  end
  local kept = 1
  while kept <= #marks do
    local oldest, after = string.match(marks, '^;%S+ (%d+) [^;]*()', kept)
    if tonumber(oldest) >= tonumber(ARGV[10]) and tonumber(mark_count) < tonumber(ARGV[11]) then break end
    kept, mark_count, forgotten = after, mark_count - 1, math.max(forgotten, oldest)
  end
  marks, mark_count = string.sub(marks, kept) .. writer .. sequence .. ' ' .. sums, mark_count + 1
  return save(sums)
elseif step == 'direct' then
  if directory ~= ARGV[3] then return unchanged(CONFLICT) end
  if directory == ARGV[4] then return unchanged(DONE) end
  directory = ARGV[4]
elseif step == 'fill' then
  if tonumber(generation) < tonumber(ARGV[3]) then
    local cursor = '0'
    while cursor do cursor = remove_page(cursor, 4096, 2 ^ 20) end
    generation, state, writes = ARGV[3], FILLING, 0
  end
  if state ~= FILLING or generation ~= ARGV[3] then return unchanged(DONE) end
  apply(4)
elseif generation ~= ARGV[3] then
  return unchanged(DONE)
elseif step == 'seal' and state == OPEN then
  state = SEALED
elseif step == 'open' and state == FILLING and cells == ARGV[4] then
  state, version = OPEN, ARGV[5]
elseif step == 'drop' and state == SEALED then
  local cursor = remove_page(ARGV[4], tonumber(ARGV[5]), tonumber(ARGV[6]))
  if cursor then return save(cursor) end
  state = DROPPED
else
  return unchanged(DONE)
end
return save()
