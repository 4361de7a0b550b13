"""Reads a page's filters from its address."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import date, datetime, time
from sqlite3 import Connection
from typing import Any, NamedTuple

from msgspec.structs import replace
from starlette.exceptions import HTTPException
from starlette.requests import Request

from bankwire import BankwireError
from models.errors import ModelError
from worker.archive import places
from worker.archive.database import ArchiveError
from worker.archive.filters import Filter
from worker.archive.listing import Listing
from worker.archive.queries import all_of, typed
from worker.archive.tags import tag
from worker.desk.context import Desk

_DAY_SECONDS = 86_400
_NAMES = ("q", "company", "watched", "risk", "topic", "label", "kind", "source", "from", "to")


class Wanted(NamedTuple):
    filter: Filter
    fault: str
    """Why the watchlist can't be read, in which case articles keep the names that workers found."""


def filters_of(request: Request) -> dict[str, str]:
    query = request.query_params
    return {name: query[name] for name in (*_NAMES, "story") if query.get(name)}


def wanted_by(desk: Desk, filters: Mapping[str, str]) -> Wanted:
    asked: dict[str, Any] = {e: filters.get(e) for e in ("company", "label", "topic", "risk")}
    asked |= {"watched": "watched" in filters, "archive": desk.archive}
    with as_bad_request():
        try:
            return Wanted(Filter(desk.settings, **asked), "")
        except ModelError as error:
            return Wanted(Filter(replace(desk.settings, watchlist=None), **asked), str(error))


def listing_of(db: Connection, wanted: Filter, filters: Mapping[str, str]) -> Listing:
    start, end = (day_start(filters, name) for name in ("from", "to"))
    if start and end and start > end:
        raise HTTPException(400, "The first date must not be after the last.")
    first = places.first_place(start.timestamp()) if start else 0
    after = places.first_place(end.timestamp() + _DAY_SECONDS) if end else places.END
    tags = [tag(name, filters[name]) for name in ("kind", "source") if name in filters]
    with as_bad_request():
        match = all_of([*tags, typed(db, filters.get("q", ""))])
    return Listing(db, wanted, match, range(first, after), filters.get("story", ""))


def day_start(query: Mapping[str, str], name: str) -> datetime | None:
    """When the day that a parameter names begins in India."""
    if not query.get(name):
        return None
    try:
        return datetime.combine(date.fromisoformat(query[name]), time(), places.INDIA)
    except ValueError as error:
        raise HTTPException(400, f"`{name}` must be a date such as 2026-12-15.") from error


@contextmanager
def as_bad_request() -> Iterator[None]:
    """Blame the request for any error but the archive's own."""
    try:
        yield
    except ArchiveError:
        raise
    except BankwireError as error:
        raise HTTPException(400, f"{str(error)[:1].upper()}{str(error)[1:]}.") from error
