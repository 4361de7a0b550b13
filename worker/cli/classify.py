"""`bankwire classify`: tag the rows of a file, without Redis."""

import gc
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Annotated, NamedTuple

from typer import Argument, Exit

from models.data.examples import as_item, problem
from models.data.rows import Row, read_records, row_reader
from models.data.tables import Record
from models.model import Model
from models.names.companies import Companies
from models.parallel import in_processes
from models.stories.kinds import Kinds, kinds_of
from models.text import BATCH, batches
from models.wording import counted
from worker.cli.options import Json, with_settings
from worker.cli.output import say
from worker.cli.progress import suggesting_fast, tracked
from worker.cli.rows import (
    BadRows,
    Columns,
    Encoding,
    encode_rows,
    free_name,
    named_columns,
    write_rows,
)
from worker.settings import Settings

_FAST_BATCH = 2_000  # rows, so that passing them to another process costs little

# New columns go last, as programs may count on the places of the others.
_ADDED = (
    *("label", "probabilities", "needs_review", "banks", "second_opinion", "error"),
    *("topic", "topic_probability", "risk", "risk_probability", "kind", "companies"),
)


@with_settings("model", "lenders", "watchlist", "kinds", "fast")
def classify(
    settings: Settings,
    file: Annotated[Path, Argument(help="CSV, TSV, xlsx or JSON Lines; - is standard input.")],
    columns: Columns = None,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Tag each row of a file, and print it with the answer.

    Rows keep their order and gain label, topic, risk, kind and companies, with probabilities,
    needs_review, banks and second_opinion; and with --watchlist, watchlist. A table comes out as
    CSV, and JSON Lines as JSON Lines. A bad row gains error instead, and the exit status is then 1.
    """
    told = named_columns(columns)
    tagger = _Tagger(settings, row_reader(file, told), as_json)
    gc.freeze()  # or every full collection would walk the watchlist
    records = suggesting_fast(read_records(file, told, encoding), file, tagger.is_slow)
    bad, done = BadRows(), 0
    with tracked(records, "Tagging", is_shown=not sys.stdout.isatty()) as counted_records:
        for tagged in tagger.tag_all(counted_records):
            for row, reason in tagged.bad:
                bad(row, reason)
            write_rows(tagged.output)
            done += tagged.rows
    if not done:
        say(f"{file} has no rows.")
    if bad.count:
        say(f"{bad.count:,} of {counted(done, 'row')} could not be tagged.")
        raise Exit(1)


class _Tagged(NamedTuple):
    output: bytes
    rows: int
    bad: list[tuple[Row, str]]


class _Tagger:
    def __init__(self, settings: Settings, read: Callable[[Record], Row], as_json: bool) -> None:
        self._model = Model.load(settings.model, settings.lenders, fast=settings.fast)
        self._rules = Kinds(settings.kinds) if settings.kinds else None
        self._companies = Companies(settings.lenders, settings.watchlist)
        self._added = (*_ADDED, "watchlist") if settings.watchlist else _ADDED
        self._read, self._as_json = read, as_json
        self.is_slow = bool(self._model.encoder)

    def tag_all(self, records: Iterable[Record]) -> Iterator[_Tagged]:
        """Tag the first batch here, and share out the rest. The encoder has threads of its own."""
        parts = batches(records, _size, BATCH if self.is_slow else _FAST_BATCH)
        yield from (self._tag(each, with_header=True) for each in islice(parts, 1))
        yield from map(self._tag, parts) if self.is_slow else in_processes(self._tag, parts)

    def _tag(self, records: list[Record], *, with_header: bool = False) -> _Tagged:
        rows, bad = list(map(self._read, records)), []
        predictions = self._model.classify(items := list(map(as_item, rows)))
        kinds = kinds_of(items, predictions, self._rules)
        named = self._companies.find(items, [each.label for each in predictions])
        added, has_watchlist = frozenset(self._added), "watchlist" in self._added
        for row, answers, kind, names in zip(rows, predictions, kinds, named, strict=True):
            record = row.record
            if not added.isdisjoint(record):
                for name in filter(record.__contains__, self._added):
                    record[free_name(record, name)] = record[name]
                    del record[name]
            if reason := problem(row):
                bad.append((row, reason))
                record["error"] = f"{row.place}: {reason}"
                continue
            record["label"], record["probabilities"] = answers.label, answers.probabilities
            record["needs_review"], record["banks"] = answers.needs_review, names.banks
            record["second_opinion"] = answers.second_opinion
            record["topic"], record["topic_probability"] = answers.topic, answers.topic_probability
            record["risk"], record["risk_probability"] = answers.risk, answers.risk_probability
            record["kind"], record["companies"] = kind, names.companies
            if has_watchlist:
                record["watchlist"] = names.watchlist
        as_csv, tagged = rows[0].tabular and not self._as_json, [row.record for row in rows]
        output = encode_rows(tagged, self._added, as_csv=as_csv, with_header=with_header)
        return _Tagged(output, len(rows), bad)


def _size(record: Record) -> int:
    content = record[2]
    return len(content) if isinstance(content, str) else sum(map(len, content.values()))
