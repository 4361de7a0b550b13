"""The Redis server itself: its settings, its clock, and the format and size of its data."""

import time
from typing import Any, NamedTuple

import redis

from bankwire import Client

DATA_FORMAT = 2


class ServerInfo(NamedTuple):
    version: str
    is_cluster: bool
    is_persistent: bool
    eviction_policy: str
    max_bytes: int
    """0 if there is no limit."""
    used_bytes: int
    dropped_writes: bool
    """Redis 7.0 and Valkey replay their append-only file with the default user's rights."""


def read_info(client: Client) -> ServerInfo:
    info: Any = client.redis.info()
    return ServerInfo(
        version=str(info["redis_version"]),
        is_cluster=bool(info.get("cluster_enabled")),
        is_persistent=bool(info.get("aof_enabled")),
        eviction_policy=info.get("maxmemory_policy", ""),
        max_bytes=info.get("maxmemory", 0),
        used_bytes=info.get("used_memory", 0) - info.get("mem_not_counted_for_evict", 0),
        dropped_writes=bool(info.get("unexpected_error_replies") and info.get("errorstat_NOPERM")),
    )


def stored_format(client: Client) -> int:
    """The format of the data, or 0 if there is none. Waits while Redis loads its files."""
    while True:
        try:
            stored: Any = client.redis.get(client.keys.format)
            return int(stored or 0)
        except redis.BusyLoadingError:
            time.sleep(0.1)


def record_format(client: Client) -> None:
    client.redis.set(client.keys.format, DATA_FORMAT, nx=True)


def stream_length(client: Client, stream: str) -> int:
    return client.redis.xlen(stream)


def ping(client: Client) -> None:
    client.redis.ping()
