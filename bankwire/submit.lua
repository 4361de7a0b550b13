#!lua
-- Adds each article that is not a repeat of one that is queued or published.
-- KEYS: the input stream to add to, the other one, queued, published, headlines, labelled, labels.
-- ARGV: the most that may wait; the prefix of event keys; then, in MessagePack, each article's key
-- and its fields' names and values.
-- Returns 1 for each article added and 0 for each repeat.
local articles, other, queued, published, headlines, labelled, labels = unpack(KEYS)

-- Both are asked, as `queued` outlives a deleted stream and `articles` keeps finished entries.
if math.min(redis.call('HLEN', queued), redis.call('XLEN', articles)) >= tonumber(ARGV[1]) then
  return redis.error_reply('BACKLOG ' .. ARGV[1] .. ' articles are already waiting for a worker')
end

local function named(words, first)
  local fields = {}
  for at = first, #words, 2 do fields[words[at]] = words[at + 1] end
  return fields
end

local function entry_of(stream, entry_id)
  local entry = entry_id and redis.call('XRANGE', stream, entry_id, entry_id)[1]
  return entry and named(entry[2], 1)
end

-- For an article that has no key: a labelled one outlives its key, and older data had none.
local function event_of(id)
  local event = redis.call('ZSCORE', published, id) and redis.call('GET', ARGV[2] .. id)
  if event then return cjson.decode(event) end
  local numbers = redis.call('HGET', labelled, id)
  local entry = numbers and entry_of(labels, numbers:match('%d+$'))
  return entry and cjson.decode(entry.data).tagged
end

local function is_same(one, two)
  return type(two) == 'table' and one.title == two.title
    and (one.published or cjson.null) == (two.published or cjson.null)
end

local added = {}
for row, words in ipairs((cmsgpack.unpack(ARGV[3]))) do
  local article = named(words, 2)
  -- The queued entry is looked up, so that a deleted stream can be filled again.
  local entry_id = redis.call('HGET', queued, article.id)
  if redis.call('ZSCORE', headlines, words[1]) or is_same(article, event_of(article.id))
      or is_same(article, entry_of(articles, entry_id))
      or is_same(article, entry_of(other, entry_id)) then
    added[row] = 0
  else
    redis.call('HSET', queued, article.id, redis.call('XADD', articles, '*', unpack(words, 2)))
    added[row] = 1
  end
end
return added
