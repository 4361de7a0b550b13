"""What a poll says of a source's health, and when to poll again. No network and no Redis."""

import random
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from msgspec import Struct
from msgspec.structs import replace

from bankwire import format_time
from scrapers.faults import SourceError
from scrapers.health import SourceHealth
from scrapers.polling import Document, Poll
from scrapers.sources import Source, printable_url

_MAX_DOUBLINGS = 4
_GONE_INTERVALS = 30
# An outage may be our own network's, and news is missed until the next try.
_LONGEST_OUTAGE_WAIT = 600
_LONGEST_WAIT = 3_600
_SATURDAY = 5


class Memory(Struct):
    """What the next poll needs, whichever process makes it."""

    documents: dict[str, Document] = {}
    failures: int = 0
    retry_at: datetime | None = None
    first_read_at: datetime | None = None
    last_read_at: datetime | None = None


class Record(Struct):
    health: SourceHealth
    memory: Memory


def unchecked(source: Source) -> SourceHealth:
    return SourceHealth(source.name, printable_url(source.url))


def after_success(source: Source, before: Record, poll: Poll, now: datetime) -> Record:
    memory = Memory(poll.documents, 0, None, before.memory.first_read_at or now, now)
    last_item = max(filter(None, (before.health.last_item_at, poll.newest)), default=None)
    health = replace(before.health, checked_at=now, last_item_at=last_item)
    if poll.has_gap and before.memory.last_read_at:
        health = replace(health, last_gap=(before.memory.last_read_at, now))

    quiet_since = last_item or memory.first_read_at or now
    if is_stale(source, quiet_since, now):
        detail = f"it answers, but has had nothing new since {format_time(quiet_since)}"
        return Record(replace(health, state="stale", detail=detail), memory)
    listed = sum(len(each.urls_by_id) for each in poll.documents.values())
    wanted = sum(each.wanted for each in poll.documents.values())
    detail = f"{wanted:,} item{'' if wanted == 1 else 's'}"
    if listed > wanted:
        detail += f", and {listed - wanted:,} left out by path_filter or max_age_days"
    if failed := poll.failed_sitemaps:
        detail += f"; {len(failed)} of its sitemaps failed: {failed[0]}"
    return Record(replace(health, state="ok", detail=detail), memory)


def after_failure(before: Record, error: SourceError, now: datetime) -> Record:
    return Record(
        replace(before.health, state=error.state, detail=str(error), checked_at=now),
        replace(before.memory, failures=before.memory.failures + 1, retry_at=error.retry_at),
    )


def back_off(source: Source, error: SourceError, failures: int, now: datetime) -> float:
    """The seconds from a failed poll to the next. There always is a next."""
    interval = source.interval_seconds
    if error.retry_at:
        return max(interval, (error.retry_at - now).total_seconds())
    intervals = _GONE_INTERVALS if error.status == 410 else 1 << min(failures - 1, _MAX_DOUBLINGS)
    longest = _LONGEST_OUTAGE_WAIT if error.state == "unreachable" else _LONGEST_WAIT
    return max(interval, min(interval * intervals, longest)) * random.uniform(1, 1.25)


def is_stale(source: Source, quiet_since: datetime, now: datetime) -> bool:
    """Whether the silence is longer than allowed, counting no Saturday or Sunday."""
    zone = ZoneInfo(source.timezone)
    at, end = quiet_since.astimezone(zone), now.astimezone(zone)
    allowed = timedelta(hours=source.stale_after_hours)
    while at < end and allowed >= timedelta(0):
        midnight = at.replace(hour=0, minute=0, second=0, microsecond=0) + timedelta(days=1)
        if at.weekday() < _SATURDAY:
            allowed -= min(midnight, end) - at
        at = midnight
    return allowed < timedelta(0)
