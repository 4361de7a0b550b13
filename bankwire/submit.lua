#!lua
-- Adds each article that is not already queued, published or labelled.
-- KEYS: articles, queued, published, labelled.
-- ARGV: the most that may wait; then, in MessagePack, each article's id, names and values.
-- Returns 1 for each article added and 0 for each repeat.
local articles, queued, published, labelled = unpack(KEYS)

-- Both are asked, as `queued` outlives a deleted stream and `articles` keeps finished entries.
if math.min(redis.call('HLEN', queued), redis.call('XLEN', articles)) >= tonumber(ARGV[1]) then
  return redis.error_reply('BACKLOG ' .. ARGV[1] .. ' articles are already waiting for a worker')
end

local function is_known(id)
  if redis.call('ZSCORE', published, id) or redis.call('HEXISTS', labelled, id) == 1 then
    return true
  end
  -- The entry is looked up, so that a deleted stream can be filled again.
  local entry = redis.call('HGET', queued, id)
  return entry and #redis.call('XRANGE', articles, entry, entry) == 1
end

local added = {}
for row, article in ipairs((cmsgpack.unpack(ARGV[2]))) do
  local id = article[1]
  if is_known(id) then
    added[row] = 0
  else
    redis.call('HSET', queued, id, redis.call('XADD', articles, '*', unpack(article, 2)))
    added[row] = 1
  end
end
return added
