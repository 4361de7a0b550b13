"""A small client: submit articles, follow events, give labels."""

import os
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from uuid import uuid4

import msgspec

from bankwire._addresses import default_data_dir, private_url
from bankwire._errors import BankwireError
from bankwire._keys import Keys
from bankwire._messages import Article, Event, Feedback, Offer, ReviewItem
from bankwire._positions import Filter, before, scan, starting_position

# What needs redis-py is imported when used, as that takes a tenth of a second.
if TYPE_CHECKING:
    from bankwire._subscription import OnMissed

_BATCH_ARTICLES, _BATCH_CHARACTERS = 500, 8_000_000
_LEASE_SECONDS = 300


class Client:
    """A connection to one installation. Threads may share it.

    With no URL it uses `BANKWIRE_REDIS_URL`, else the private server of `bankwire run`.
    With `demo` it finds the news of `bankwire run --demo`, which is kept apart on either.
    """

    def __init__(
        self, redis_url: str | None = None, *, prefix: str | None = None, demo: bool = False
    ) -> None:
        from bankwire._connection import connect

        url = redis_url or os.environ.get("BANKWIRE_REDIS_URL")
        prefix = prefix or os.environ.get("BANKWIRE_PREFIX") or "bankwire"
        self.url = url or private_url(default_data_dir() / ("demo" if demo else ""))
        self.redis = connect(self.url)
        self.keys = Keys(f"{prefix}-demo" if demo and url else prefix)
        self._submit, self._claim = (
            self.redis.register_script(Path(__file__).with_name(name).read_bytes())
            for name in ("submit.lua", "claim.lua")
        )

    def submit(
        self, articles: Iterable[Article], *, max_backlog: int = 250_000, wait: bool = True
    ) -> list[bool]:
        """Queue articles for tagging. Says of each whether it was new; repeats are left out.

        Over 500 in one call, or 8 MB, are a backfill, which is tagged when no other news waits.
        While `max_backlog` articles are waiting, or Redis is full, this waits for room, or with
        `wait=False` raises `redis.ResponseError`.
        """
        from bankwire._backpressure import when_there_is_room

        keys = self.keys
        batches = _in_batches(articles)
        opening = list(islice(batches, 2))
        names = [*(keys.inputs if len(opening) < 2 else reversed(keys.inputs)), keys.queued]
        names += [keys.published, keys.headlines, keys.labelled, keys.labels]
        added: list[bool] = []
        for rows in chain(opening, batches):
            arguments: list[Any] = [max_backlog, keys.event(""), msgspec.msgpack.encode(rows)]
            send = partial(self._submit, names, arguments)
            added += map(bool, when_there_is_room(send) if wait else send())
        return added

    def subscribe(
        self,
        label: str | None = None,
        *,
        watchlist: bool = False,
        risk: bool = False,
        group: str | None = None,
        since: datetime | None = None,
        last: int = 0,
        where: Filter = lambda _: True,
        on_missed: "OnMissed | None" = None,
    ) -> Iterator[Event]:
        """Follow one class's events, the watchlist's, those with a risk, or all. It reconnects.

        It starts at `since`, or else `last` events back, counting those that pass `where`. A named
        `group` then resumes where it stopped: an event is acknowledged when the next is asked
        for, so one that was being handled during a crash comes again.

        If unread events have been deleted, this raises `MissedEventsError`, once. With
        `on_missed`, it passes the error to that and goes on.
        """
        from bankwire._subscription import Subscription

        stream = self._stream(label, watchlist, risk)
        # The start is fixed by this call, not by the first read, so nothing between is missed.
        start = starting_position(self.redis, stream, since, last, where)
        subscription = Subscription(self.redis, stream, on_missed)
        if group is None:
            return filter(where, subscription.alone(start))
        subscription.join(group, start, self.keys.emptied)
        return filter(where, subscription.in_group(group))

    def history(
        self,
        label: str | None = None,
        *,
        watchlist: bool = False,
        risk: bool = False,
        since: datetime | None = None,
        until: datetime | None = None,
    ) -> Iterator[Event]:
        """The events that are still kept, oldest first, from `since` to just before `until`."""
        start, end = b"(" + before(since) if since else b"-", before(until) if until else b"+"
        entries = scan(self.redis.xrange, self._stream(label, watchlist, risk), start, end)
        return (event for _, event in entries)

    def _stream(self, label: str | None, watchlist: bool, risk: bool) -> str:
        if bool(label) + watchlist + risk > 1:
            raise BankwireError(
                "choose a class or the watchlist or risk: the last two span all classes"
            )
        if not label:
            return (
                self.keys.risk if risk else self.keys.watchlist if watchlist else self.keys.tagged
            )
        stream = self.keys.tagged_as(label)
        # Before a worker has first run, no class is known.
        known: Any = self.redis.smembers(self.keys.streams)
        if known and stream.encode() not in known:
            names = ", ".join(sorted(each.decode().rpartition(":")[2] for each in known))
            raise BankwireError(f"unknown class {label[:60]!r}: use one of {names}")
        return stream

    def event(self, article_id: str) -> Event | None:
        """The latest event of a recent article."""
        data: Any = self.redis.get(self.keys.event(article_id))
        return msgspec.json.decode(data, type=Event) if data else None

    def claim(self, labeler: str, seconds: int = _LEASE_SECONDS) -> ReviewItem | None:
        """Lease the first item of the review queue that is free and that they haven't skipped."""
        keys = self.keys
        found = self._claim(
            [keys.review, keys.offers], [labeler, seconds, keys.lease(""), keys.event("")]
        )
        if not found:
            return None
        event, offer = found
        return ReviewItem(
            msgspec.json.decode(event, type=Event), msgspec.json.decode(offer, type=Offer)
        )

    def label(
        self,
        article_id: str,
        label: str = "",
        labeler: str = "anonymous",
        *,
        topic: str = "",
        risk: str = "",
    ) -> str:
        """Confirm or correct an article's class, topic or risk. Returns the feedback entry's id."""
        return self.send(Feedback(article_id, label, labeler, topic=topic, risk=risk))

    def skip(self, article_id: str, labeler: str) -> str:
        """Pass over an item of the review queue."""
        return self.send(Feedback(article_id, labeler=labeler, action="skip"))

    def undo(self, article_id: str, labeler: str) -> str:
        """Withdraw this labeler's latest label on an article."""
        return self.send(Feedback(article_id, labeler=labeler, action="undo"))

    def send(self, feedback: Feedback) -> str:
        """Queue feedback. The same `Feedback` object, sent again after an error, counts once."""
        feedback.key = feedback.key or uuid4().hex
        entry: Any = self.redis.xadd(self.keys.feedback, feedback.to_fields())  # type: ignore[arg-type]
        return str(entry.decode())

    def close(self) -> None:
        self.redis.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _in_batches(articles: Iterable[Article]) -> Iterator[list[tuple[str, ...]]]:
    """Rows for submit.lua, in batches of a bounded size."""
    rows, size = [], 0
    for each in articles:
        rows.append((each.key, *chain.from_iterable(each.to_fields().items())))
        size += len(each.summary) + len(each.body)
        if len(rows) == _BATCH_ARTICLES or size > _BATCH_CHARACTERS:
            yield rows
            rows, size = [], 0
    if rows:
        yield rows
