"""What one process counts for Prometheus. What all share is read from Redis at each scrape."""

import time

from prometheus_client import Counter, Histogram

from worker.store.entries import milliseconds_of
from worker.store.inbox import Batch

_ENTRIES = Counter("bankwire_entries_finished", "Input entries that this worker finished.")
_LATENCY = Histogram(
    "bankwire_tagging_latency_seconds",
    "From XADD to publication, for the oldest entry of each batch.",
    buckets=(0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30, 300),
)


def count_batch(batch: Batch, *, is_live: bool) -> None:
    _ENTRIES.inc(len(batch.entries))
    if is_live and batch.entries:  # a backfill is meant to wait
        _LATENCY.observe(max(0, time.time() - milliseconds_of(batch.entries[0][0]) / 1000))
