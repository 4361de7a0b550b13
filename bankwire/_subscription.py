"""Following a stream of events through disconnections."""

import logging
import time
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import msgspec
import redis
from redis import Redis

from bankwire._messages import Event

_BLOCK_MS = 2_000
_BATCH = 200
_RETRY_SECONDS = 1
_LAST_SEQUENCE = 2**64 - 1

_log = logging.getLogger("bankwire")
_decode = msgspec.json.Decoder(Event).decode


def follow(
    server: Redis, stream: str, group: str | None, since: datetime | None, last: int
) -> Iterator[Event]:
    """The start is fixed by this call, not by the first read, so nothing between is missed."""
    start = _position(server, stream, since, last)
    if group is None:
        return _follow_alone(server, stream, start)
    _join(server, stream, group, start)
    return _follow_in_group(server, stream, group)


def _position(server: Redis, stream: str, since: datetime | None, last: int) -> str:
    if since is None:
        newest: Any = server.xrevrange(stream, count=last + 1)
        return newest[last][0].decode() if len(newest) > last else "0"
    milliseconds = int(since.timestamp() * 1000)
    return f"{milliseconds - 1}-{_LAST_SEQUENCE}" if milliseconds > 0 else "0"


def _join(server: Redis, stream: str, group: str, start: str) -> None:
    try:
        server.xgroup_create(stream, group, start, mkstream=True)
    except redis.ResponseError as error:
        if "BUSYGROUP" not in str(error):
            raise


def _follow_alone(server: Redis, stream: str, position: str) -> Iterator[Event]:
    while True:
        try:
            reply: Any = server.xread({stream: position}, _BATCH, _BLOCK_MS)
        except (redis.ConnectionError, redis.TimeoutError) as error:
            _wait_after(error)
            continue
        for entry, fields in reply[0][1] if reply else ():
            position = entry
            yield _decode(fields[b"data"])


def _follow_in_group(server: Redis, stream: str, group: str) -> Iterator[Event]:
    # "0" rereads what was delivered but never acknowledged; ">" reads on.
    position = "0"
    while True:
        try:
            reply: Any = server.xreadgroup(group, group, {stream: position}, _BATCH, _BLOCK_MS)
            entries = reply[0][1] if reply else []
            if not entries:
                position = ">"
            for entry, fields in entries:
                if fields:
                    yield _decode(fields[b"data"])
                server.xack(stream, group, entry)
        except (redis.ConnectionError, redis.TimeoutError) as error:
            position = "0"
            _wait_after(error)
        except redis.ResponseError as error:
            if not str(error).startswith(("NOGROUP", "UNBLOCKED")):
                raise
            _join(server, stream, group, "0")


def _wait_after(error: redis.RedisError) -> None:
    if isinstance(error, redis.AuthenticationError):
        raise error
    _log.warning("Waiting for Redis: %s", error)
    time.sleep(_RETRY_SECONDS)
