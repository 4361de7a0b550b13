"""Deletes what has outlived its use. Every worker does this; twice changes nothing."""

from datetime import timedelta
from typing import Any

import msgspec

from bankwire import WORKERS, Client, Offer
from worker.store import review_queue, stories
from worker.store.backlog import read_backlog
from worker.store.changes import Changes
from worker.store.heartbeat import read_workers

_PUBLISHED_ONCE_IN = timedelta(days=90)
_FINISHED_INPUT_KEPT = timedelta(hours=1)
_OFFER_KEPT = timedelta(days=7)
_CONSUMER_KEPT_MS = 3_600_000


def tidy(client: Client, retention: timedelta, now: float) -> None:
    """Delete what has outlived its use at `now`, in Unix seconds by the server's clock."""
    server, keys = client.redis, client.keys

    def before(age: timedelta) -> int:
        return max(0, int(now - age.total_seconds()))

    class_streams: Any = server.smembers(keys.streams)
    for stream in (keys.tagged, keys.watchlist, keys.risk, keys.dead, *class_streams):
        server.xtrim(stream, minid=before(retention) * 1000, approximate=False)
    for stream in keys.inputs:
        _trim_input(client, stream, before(min(retention, _FINISHED_INPUT_KEPT)) * 1000)
        _forget_consumers(client, stream)
    for name in (keys.published, keys.headlines):
        server.zremrangebyscore(name, 0, before(max(retention, _PUBLISHED_ONCE_IN)))
    server.zremrangebyscore(keys.audits, 0, before(review_queue.AUDITS_KEPT))
    _forget_stories(client, before(min(retention, stories.KEPT)))
    _withdraw_offers(client, before(min(retention, _OFFER_KEPT)))
    if silent := read_workers(client)[1]:
        server.hdel(keys.workers, *(state.name for state in silent))


def _trim_input(client: Client, stream: str, cutoff_ms: int) -> None:
    oldest_unfinished_ms = read_backlog(client, stream).oldest_ms
    if oldest_unfinished_ms is not None:
        cutoff_ms = min(cutoff_ms, oldest_unfinished_ms)
    client.redis.xtrim(stream, minid=cutoff_ms, approximate=False)


def _forget_stories(client: Client, cutoff: int) -> None:
    server, keys = client.redis, client.keys
    server.xtrim(keys.stories, minid=cutoff * 1000, approximate=False)
    server.zremrangebyscore(keys.copies, 0, cutoff * 1_000_000)
    server.zremrangebyscore(keys.asked, 0, cutoff)


def _withdraw_offers(client: Client, cutoff: int) -> None:
    offers: Any = client.redis.hgetall(client.keys.offers)
    decode = msgspec.json.Decoder(Offer).decode
    old = [key for key, data in offers.items() if decode(data).offered_at.timestamp() < cutoff]
    if old:
        client.redis.zrem(client.keys.review, *old)
        client.redis.hdel(client.keys.offers, *old)


def _forget_consumers(client: Client, stream: str) -> None:
    consumers: Any = client.redis.xinfo_consumers(stream, WORKERS)
    for consumer in consumers:
        if consumer["idle"] > _CONSUMER_KEPT_MS:
            # Deleting a consumer would strand any entries that it has yet to finish.
            changes = Changes(client)
            changes.expect(0, "XPENDING", stream, WORKERS, "-", "+", 1, consumer["name"])
            changes.add("XGROUP", "DELCONSUMER", stream, WORKERS, consumer["name"])
            changes.commit()
