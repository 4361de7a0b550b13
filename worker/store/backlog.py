"""How far the workers have got through an input stream."""

from typing import Any, NamedTuple

from bankwire import WORKERS, Client
from worker.store.entries import milliseconds_of


class Backlog(NamedTuple):
    waiting: int
    in_progress: int
    oldest_ms: int | None
    """When the oldest unfinished entry was added, by the server's clock."""


def read_backlog(client: Client, stream: str | None = None) -> Backlog:
    """The backlog of one input stream, or else of both together."""
    if stream is None:
        waiting, in_progress, oldest = zip(
            *(read_backlog(client, e) for e in client.keys.inputs), strict=True
        )
        return Backlog(sum(waiting), sum(in_progress), min(filter(None, oldest), default=None))
    # Entries go from waiting to in progress to finished, so reading in that order misses none.
    server = client.redis
    groups: Any = server.xinfo_groups(stream) if server.exists(stream) else []
    group = next((each for each in groups if each["name"] == WORKERS.encode()), None)
    after = b"(" + group["last-delivered-id"] if group else b"-"
    undelivered: Any = server.xrange(stream, after, count=1)
    pending: Any = server.xpending(stream, WORKERS) if group else {"pending": 0, "min": None}

    first = pending["min"] or (undelivered[0][0] if undelivered else None)
    # Redis can't tell the lag after an XDEL; the length is then its upper bound.
    left = ((group and group["lag"]) or server.xlen(stream)) if undelivered else 0
    return Backlog(left, pending["pending"], milliseconds_of(first) if first else None)


def is_queued(client: Client, article_id: str) -> bool:
    """Whether `submit` has added an article with this id that no worker has finished."""
    return bool(client.redis.hexists(client.keys.queued, article_id))
