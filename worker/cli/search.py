"""`bankwire search`: find articles in the archive."""

import sys
import time
from collections.abc import Iterable
from datetime import datetime, tzinfo
from itertools import chain, islice
from typing import Annotated

import msgspec
from typer import Argument, BadParameter, Option

from bankwire import Event
from models.questions import NO_RISK
from worker.archive.outages import read_gaps
from worker.archive.search import search as search_archive
from worker.archive.sheets import Table, shown_date
from worker.archive.wording import outage_in_words
from worker.cli.archive_options import Search, Xlsx, write_table
from worker.cli.options import REDIS, Csv, Json, with_options, with_settings
from worker.cli.output import say, show
from worker.settings import Settings
from worker.wording import watched_names

_SHOWN = 50
_GAPS_SHOWN = 3


@with_settings(*REDIS, "lenders", "watchlist")
@with_options(Search)
def search(
    asked: Search,
    settings: Settings,
    words: Annotated[
        list[str] | None, Argument(help='Words that the article has, or a "phrase in quotes".')
    ] = None,
    limit: Annotated[
        int | None,
        Option(min=1, max=10**9, help=f"At most this many. By default {_SHOWN} as text, else all."),
    ] = None,
    as_json: Json = False,
    as_csv: Csv = False,
    xlsx: Xlsx = None,
) -> None:
    """Find articles in the archive, newest first, each at its latest revision.

    The daemon needn't be running. With a watchlist, past articles are read against it as it is
    today, and spreadsheets get its own columns.
    """
    if (formats := as_json + as_csv + bool(xlsx)) > 1:
        raise BadParameter("choose one of --json, --csv and --xlsx")
    with asked.opened(settings) as (archive, wanted):
        text = " ".join(words or ())
        found = search_archive(
            archive, wanted, text, start=asked.start, end=asked.end, as_of=asked.as_of
        )
        first = list(islice(found, 1))
        events = islice(chain(first, found), limit or (None if formats else _SHOWN))
        if as_json:
            sys.stdout.buffer.writelines(msgspec.json.encode(each) + b"\n" for each in events)
        elif formats:
            write_table(Table(wanted.names.watched, asked.timezone, of_stories=False), events, xlsx)
        else:
            _print(events, asked.timezone)
            if not limit and next(found, None):
                say(f"These are the newest {_SHOWN}. For more, give --limit.")
        if not first:
            hint = " For part of a name, give it as words to search for." * bool(asked.company)
            if asked.watched and not settings.watchlist:
                hint = " To look for the companies of a list, give --watchlist FILE."
            say(f"No article matches.{hint}")
        start = asked.start.timestamp() if asked.start else 0
        end = asked.end.timestamp() if asked.end else time.time()
        for gap in read_gaps(archive, start, end)[-_GAPS_SHOWN:]:
            say(f"{outage_in_words([gap], asked.timezone)}.")


def _print(events: Iterable[Event], zone: tzinfo | None) -> None:
    for event in events:
        day = shown_date(event, zone)
        when = f"{day:%F %H:%M}" if isinstance(day, datetime) else str(day)
        risk = event.risk.upper() if event.risk and event.risk != NO_RISK else ""
        what = f"{event.topic or ''} {risk}".strip()
        source = f" ({event.source})" if event.source else ""
        watched = "".join(f" [watch {name}]" for name in watched_names(event))
        headline = f"{event.title}{source}{watched}  {event.url}".rstrip()
        show(f"{when:<16}  {event.label:<12}  {what:<19}  {headline}  id={event.id}")
