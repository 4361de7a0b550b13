#!lua flags=allow-oom
-- Leases the first free item of the review queue. Returns its event and its offer.
-- KEYS: review, offers. ARGV: labeler, seconds, the prefixes of lease and event keys.
local labeler, seconds, lease_prefix, event_prefix = unpack(ARGV)

local function was_skipped(offer)
  for _, name in ipairs(cjson.decode(offer).skipped_by) do
    if name == labeler then return true end
  end
end

for _, id in ipairs(redis.call('ZRANGE', KEYS[1], 0, -1, 'REV')) do
  local event, offer = redis.call('GET', event_prefix .. id), redis.call('HGET', KEYS[2], id)
  if event and offer and not was_skipped(offer)
      and redis.call('SET', lease_prefix .. id, labeler, 'NX', 'EX', seconds) then
    return {event, offer}
  end
end
