"""One worker's share of the input: new entries, and those that another worker abandoned.

`backfill` is read only while `articles` has nothing new, so that live news never waits behind it.
"""

import os
import socket
import time
from collections.abc import Sequence
from secrets import token_hex
from typing import Any, NamedTuple

import redis

from bankwire import WORKERS, Client
from worker.store.changes import Changes
from worker.store.dead_letters import Refused, add_letters, warn_of
from worker.store.entries import BATCH_BYTES, DELETED, Entry, milliseconds_of
from worker.store.model_store import ModelInfo, decode_info
from worker.store.script import source

BATCH = 500
_BLOCK_MS = 500

# After this many deliveries a batch is retried one entry at a time, to find what kills workers.
_ONE_AT_A_TIME_AFTER = 3
_SET_ASIDE_AFTER = 6

# JUSTID leaves delivery counts alone, but redis-py drops the cursor from its reply.
_CLAIM = "return redis.call('XAUTOCLAIM', KEYS[1], unpack(ARGV))"
# A full Redis refuses a plain XGROUP, though only workers can make room in it.
_JOIN = "#!lua flags=allow-oom\nreturn redis.call('XGROUP', 'CREATE', KEYS[1], unpack(ARGV))"


class Batch(NamedTuple):
    """Entries, with the active model and the label log's last number at the time they arrived."""

    stream: str
    entries: list[Entry]
    is_full: bool
    model: ModelInfo | None
    last_label: int


class Inbox:
    def __init__(self, client: Client, reclaim_seconds: float) -> None:
        self.consumer = f"{socket.gethostname()}-{os.getpid()}-{token_hex(2)}"
        self._client = client
        self._server = client.redis
        self._streams = client.keys.inputs
        self._reclaim_seconds = reclaim_seconds
        self._reclaim_at = 0.0
        self._cursors = dict.fromkeys(self._streams, b"0-0")
        self._has_leftovers = False
        # More new entries are likely waiting, and may be taken before the last are finished.
        self.is_behind = False

    def open(self) -> None:
        """Join the group. Call it again after an error, which may have hidden a delivery."""
        for stream in self._streams:
            try:
                self._server.eval(_JOIN, 1, stream, WORKERS, "0", "MKSTREAM")
            except redis.ResponseError as error:
                if "BUSYGROUP" not in str(error):
                    raise
        self._has_leftovers, self.is_behind = True, False

    def take(self, count: int = BATCH) -> Batch:
        """Take up to `count` entries of one stream, after a short block if nothing is waiting."""
        deliveries = 0 if self.is_behind else self._deliveries_of_next_leftover()
        if not (deliveries or self.is_behind) and self._reclaim(count):
            deliveries = self._deliveries_of_next_leftover()
        count = 1 if deliveries >= _ONE_AT_A_TIME_AFTER else count
        batch = self._read("0" if deliveries else ">", count, waits=False)
        if not (batch.entries or deliveries or self.is_behind):
            batch = self._read(">", count, waits=True)
        self.is_behind = batch.is_full and not deliveries and time.monotonic() < self._reclaim_at
        if deliveries < _SET_ASIDE_AFTER:
            return batch
        reason = f"a worker died each of the {deliveries} times that it took this entry"
        self.set_aside(batch.stream, [Refused(*entry, reason) for entry in batch.entries])
        return batch._replace(entries=[])

    def set_aside(
        self, stream: str, refused: Sequence[Refused], *, are_pending: bool = True
    ) -> None:
        """Make dead letters of entries, unless another worker has finished them."""
        changes = Changes(self._client)
        for entry_id, *_ in refused if are_pending else ():
            changes.expect(1, "XPENDING", stream, WORKERS, entry_id, entry_id, 1)
            changes.add("XACK", stream, WORKERS, entry_id)
        add_letters(changes, stream, refused)
        if refused and changes.commit():
            warn_of(refused)

    def _read(self, position: str, count: int, waits: bool) -> Batch:
        keys, pipeline = self._client.keys, self._server.pipeline(transaction=False)
        if waits:  # a script can't, so this takes the first entry
            pipeline.xreadgroup(WORKERS, self.consumer, {keys.articles: position}, 1, _BLOCK_MS)
        names = (keys.model, keys.labels, *([keys.articles] if waits else self._streams))
        arguments = (WORKERS, self.consumer, position, count - waits, BATCH_BYTES)
        pipeline.eval(source("take"), len(names), *names, *arguments)
        *first, (stream, rest, is_full, model, last_label) = pipeline.execute()
        entries = first[0][0][1] if any(first) else []
        for entry_id, words in rest:
            pairs = iter(words or ())
            entries.append((entry_id, dict(zip(pairs, pairs, strict=True))))
        state = (bool(is_full), decode_info(model), milliseconds_of(last_label))
        return Batch(stream.decode(), entries, *state)

    def _deliveries_of_next_leftover(self) -> int:
        for stream in self._streams if self._has_leftovers else ():
            own: Any = self._server.xpending_range(stream, WORKERS, "-", "+", 1, self.consumer)
            if own:
                return max(1, int(own[0]["times_delivered"]))
        self._has_leftovers = False
        return 0

    def _reclaim(self, count: int) -> bool:
        if time.monotonic() < self._reclaim_at:
            return False
        idle_ms = int(self._reclaim_seconds * 1000)
        for stream, cursor in self._cursors.items():
            arguments = (WORKERS, self.consumer, idle_ms, cursor, "COUNT", count, "JUSTID")
            reply: Any = self._server.eval(_CLAIM, 1, stream, *arguments)
            self._cursors[stream], claimed, deleted = reply
            self._has_leftovers |= bool(claimed)
            gone = [Refused(entry_id, {}, DELETED) for entry_id in deleted]
            self.set_aside(stream, gone, are_pending=False)
        if set(self._cursors.values()) == {b"0-0"}:
            self._reclaim_at = time.monotonic() + self._reclaim_seconds / 4
        return self._has_leftovers
