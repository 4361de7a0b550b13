"""Following a stream of events through disconnections."""

import logging
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import redis
from redis import Redis

from bankwire._errors import MissedEventsError
from bankwire._messages import Event
from bankwire._positions import Extent, Position, decode

OnMissed = Callable[[MissedEventsError], object]

_BLOCK_MS = 2_000
_BATCH = 200
_RETRY_SECONDS = 1
_OUTAGES = (redis.ConnectionError, redis.TimeoutError, redis.ReadOnlyError)

_log = logging.getLogger("bankwire")


@dataclass
class Subscription:
    server: Redis
    stream: str
    on_missed: OnMissed | None

    def alone(self, position: Position) -> Iterator[Event]:
        while True:
            try:
                # One round trip, so that the extent is that of the moment of reading.
                pipeline = self.server.pipeline(transaction=False)
                pipeline.xinfo_stream(self.stream)
                pipeline.xread({self.stream: position.entry}, _BATCH, _BLOCK_MS)
                info, reply = pipeline.execute(raise_on_error=False)
                extent = Extent.of(info)
                if isinstance(reply, Exception):
                    raise reply
            except _OUTAGES as error:
                self._wait_after(error)
                continue
            if extent.is_behind(position):
                _log.warning("Redis has lost the latest events of %s", self.stream)
                position = extent.end
                continue
            if (missed := extent.missed(position)) != 0:
                position = extent.beginning
                self._tell(missed)
            elif position.entry == extent.last:
                position = extent.end
            for entry, fields in reply[0][1] if reply else ():
                position = Position(entry, None if position.number is None else position.number + 1)
                yield decode(fields[b"data"])

    def join(self, group: str, start: Position) -> None:
        try:
            self.server.xgroup_create(self.stream, group, start.entry, True, start.number)
        except redis.ResponseError as error:
            if "BUSYGROUP" not in str(error):
                raise

    def in_group(self, group: str) -> Iterator[Event]:
        # "0" rereads what was delivered but never acknowledged; ">" reads on.
        cursor, handled, is_member = "0", None, True
        while True:
            try:
                if not is_member:
                    self.join(group, Position(b"0-0", None))
                    is_member = True
                if handled:
                    self.server.xack(self.stream, group, handled)
                    handled = None
                self._check_group(group)
                reply: Any = self.server.xreadgroup(
                    group, group, {self.stream: cursor}, _BATCH, _BLOCK_MS
                )
                entries = reply[0][1] if reply else []
                cursor = cursor if entries else ">"
                if gone := [entry for entry, fields in entries if not fields]:
                    self.server.xack(self.stream, group, *gone)
                    self._tell(len(gone))
                for entry, fields in entries:
                    if fields:
                        yield decode(fields[b"data"])
                        handled = entry
                        self.server.xack(self.stream, group, entry)
                        handled = None
            except _OUTAGES as error:
                cursor = "0"
                self._wait_after(error)
            except redis.ResponseError as error:
                if not str(error).startswith(("NOGROUP", "UNBLOCKED")):
                    raise
                _log.warning("Redis has lost the group %s: starting from the beginning", group)
                is_member = False

    def _check_group(self, group: str) -> None:
        pipeline = self.server.pipeline()
        pipeline.xinfo_stream(self.stream)
        pipeline.xinfo_groups(self.stream)
        info, groups = pipeline.execute(raise_on_error=False)
        extent = Extent.of(info)
        for each in groups if extent.added else ():
            if each["name"] != group.encode():
                continue
            missed = extent.missed(Position(each["last-delivered-id"], each["entries-read"]))
            if missed != 0:
                # All that it had been given is gone too, so this repeats nothing.
                self.server.xgroup_setid(self.stream, group, *extent.beginning)
                pending: Any = self.server.xpending_range(self.stream, group, "-", "+", _BATCH)
                if pending:
                    self.server.xack(self.stream, group, *(each["message_id"] for each in pending))
                self._tell(missed and missed + len(pending))

    def _tell(self, count: int | None) -> None:
        error = MissedEventsError(self.stream, count)
        if self.on_missed is None:
            raise error
        self.on_missed(error)

    def _wait_after(self, error: redis.RedisError) -> None:
        if isinstance(error, redis.AuthenticationError):
            raise error
        _log.warning("Waiting for Redis: %s", error)
        # After a failover, the address may lead to another server.
        self.server.connection_pool.disconnect(inuse_connections=False)
        time.sleep(_RETRY_SECONDS)
