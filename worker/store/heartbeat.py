"""What each worker tells `status` about itself."""

import time
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import Struct

from bankwire import Client
from models.online.report import GuardReport
from models.questions import QUESTIONS, Question

_EVERY_SECONDS = 5
_SILENT_SECONDS = 20
# A full Redis refuses a plain HSET, though its workers are still running.
_WRITE = "#!lua flags=allow-oom\nredis.call('HSET', KEYS[1], ARGV[1], ARGV[2])"


class WorkerState(Struct):
    name: str
    model: str
    guard: GuardReport
    seen_at: int
    """Unix seconds by the server's clock, which all machines share."""
    topic_guard: GuardReport | None = None
    risk_guard: GuardReport | None = None

    @property
    def guards(self) -> dict[Question, GuardReport]:
        guards = zip(QUESTIONS, (self.guard, self.topic_guard, self.risk_guard), strict=True)
        return {question: guard for question, guard in guards if guard}


class Heartbeat:
    def __init__(self, client: Client, name: str) -> None:
        self._client = client
        self._name = name
        self._due = 0.0
        self._version = ""

    def beat(self, version: str, guards: Mapping[Question, GuardReport]) -> None:
        """Report every few seconds, and at once when the model's version changes."""
        if time.monotonic() < self._due and version == self._version:
            return
        now = server_seconds(self._client)
        state = WorkerState(
            self._name, version, guards["label"], now, guards.get("topic"), guards.get("risk")
        )
        data = msgspec.json.encode(state)
        self._client.redis.eval(_WRITE, 1, self._client.keys.workers, self._name, data)
        self._due, self._version = time.monotonic() + _EVERY_SECONDS, version

    def leave(self) -> None:
        self._client.redis.hdel(self._client.keys.workers, self._name)


def server_seconds(client: Client) -> int:
    return int(client.redis.time()[0])


def read_workers(client: Client) -> tuple[list[WorkerState], list[WorkerState]]:
    """The workers that are running, and those that have fallen silent."""
    stored: Any = client.redis.hvals(client.keys.workers)
    states = sorted((msgspec.json.decode(data, type=WorkerState) for data in stored), key=str)
    cutoff = server_seconds(client) - _SILENT_SECONDS
    return (
        [state for state in states if state.seen_at >= cutoff],
        [state for state in states if state.seen_at < cutoff],
    )
