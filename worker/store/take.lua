-- Reads a consumer's entries, a few at a time, up to a count or a size.
-- KEYS: model, labels, then input streams. It reads from the first of those that has entries.
-- ARGV: group; consumer; > for new entries, or 0 for its unfinished ones; most entries; most bytes.
-- Returns the stream, the entries, whether they reached a limit, the active model, and the id of
-- the label log's last entry.
local group, consumer, position = unpack(ARGV)
local most_entries, most_bytes = tonumber(ARGV[4]), tonumber(ARGV[5])
local entries, size, stream = {}, 0, nil

for at = 3, #KEYS do
  if #entries == 0 then stream = KEYS[at] else break end
  while #entries < most_entries and size < most_bytes do
    local count = math.min(10, most_entries - #entries)
    local reply = redis.call('XREADGROUP', 'GROUP', group, consumer, 'COUNT', count,
      'STREAMS', stream, position)
    local page = reply and reply[1][2] or {}
    for _, entry in ipairs(page) do
      entries[#entries + 1] = entry
      local words = entry[2] or {}
      for word = 1, #words do size = size + #words[word] end
    end
    if #page < count then break end
    if position ~= '>' then position = page[#page][1] end
  end
end

local last_label = redis.call('XREVRANGE', KEYS[2], '+', '-', 'COUNT', 1)[1]
local is_full = #entries == most_entries or size >= most_bytes
local model = redis.call('HGET', KEYS[1], 'active')
return {stream, entries, is_full, model, last_label and last_label[1] or '0'}
