-- Publishes a batch of events and acknowledges the entries they came from, in one step.
-- ARGV: five settings; the number of entries and their ids; the number of dead letters, each
-- as entry id, reason and entry; then each event as id, class stream, JSON, body and offer.
local articles, tagged, published, labelled, queued, dead, review, offers = unpack(KEYS)
local group, seconds, event_prefix, body_prefix, review_limit = unpack(ARGV, 1, 5)
local last_entry = 6 + ARGV[6]
local last_letter = last_entry + 1 + 3 * ARGV[last_entry + 1]

for _, stream in ipairs({tagged, dead, unpack(KEYS, 9)}) do preflight('XADD', stream, '*', '', '') end
for _, set in ipairs({published, review}) do preflight('ZADD', set, 0, '') end
for _, hash in ipairs({labelled, queued, offers}) do preflight('HSET', hash, '', '') end
preflight('XACK', articles, group, '0-0')
preflight('SET', event_prefix, '')

local now, ids = redis.call('TIME')[1], {}
for at = last_letter + 1, #ARGV, 5 do
  local id, stream, event, body, offer = unpack(ARGV, at, at + 4)
  ids[#ids + 1] = id
  -- This also stops a paused worker whose batch another has since finished.
  if redis.call('HEXISTS', labelled, id) == 0 and redis.call('ZADD', published, 'NX', now, id) == 1 then
    redis.call('XADD', tagged, '*', 'data', event)
    redis.call('XADD', stream, '*', 'data', event)
    redis.call('SET', event_prefix .. id, event, 'EX', seconds)
    if body ~= '' then redis.call('SET', body_prefix .. id, body, 'EX', seconds) end
    if offer ~= '' then
      redis.call('ZADD', review, cjson.decode(offer).priority, id)
      redis.call('HSET', offers, id, offer)
    end
    redis.pcall('PUBLISH', tagged, event)
    redis.pcall('PUBLISH', stream, event)
  end
end

for at = last_entry + 2, last_letter, 3 do
  local entry_id, reason, entry = unpack(ARGV, at, at + 2)
  if redis.call('XACK', articles, group, entry_id) == 1 then
    redis.call('XADD', dead, '*',
      'stream', articles, 'entry_id', entry_id, 'reason', reason, 'entry', entry)
  end
end
redis.call('XACK', articles, group, unpack(ARGV, 7, last_entry))
if #ids > 0 then redis.call('HDEL', queued, unpack(ids)) end

local surplus = redis.call('ZCARD', review) - review_limit
if surplus > 0 then
  local dropped = redis.call('ZPOPMIN', review, surplus)
  for at = 1, #dropped, 2 do redis.call('HDEL', offers, dropped[at]) end
end
