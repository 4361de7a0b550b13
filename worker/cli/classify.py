"""`bankwire classify`: tag the rows of a file, without Redis."""

import csv
import gc
import io
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit

from worker.cli.options import Json, with_settings
from worker.cli.output import printable, progress, say
from worker.cli.rows import BadRows, Columns, Encoding, rows_of, spreadsheet_cell
from worker.cli.slowness import noting_slowness

if TYPE_CHECKING:
    from models.data.rows import Row
    from models.model import Model
    from worker.settings import Settings

Record = dict[str, Any]

_ADDED = ("label", "probabilities", "needs_review", "banks", "second_opinion", "error")


@with_settings("model", "lenders", "fast")
def classify(
    settings: "Settings",
    file: Annotated[Path, Argument(help="CSV, TSV, xlsx or JSON Lines; - is standard input.")],
    columns: Columns = None,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Tag each row of a file, and print it with the answer.

    Rows keep their order and gain label, probabilities, needs_review, banks and second_opinion. A
    table comes out as CSV, and JSON Lines as JSON Lines. A bad row gains error instead, and the
    exit status is then 1.
    """
    # Start-up makes many objects that last to the end, and sweeping them is a fifth of its time.
    gc.disable()
    from msgspec.json import Encoder

    from models.model import Model
    from models.text import batches

    model = Model.load(settings.model, settings.lenders, fast=settings.fast)
    gc.freeze()
    gc.enable()
    bad, done, on_terminal = BadRows(), 0, sys.stdout.isatty()
    with progress() as bars:
        bar = bars.add_task("Tagging", total=None, visible=not on_terminal)
        for rows in batches(noting_slowness(rows_of([file], columns, encoding), file, model)):
            records = _tagged(model, rows, bad)
            if as_json or not rows[0].tabular:
                output = Encoder().encode_lines(records)
            else:
                output = _as_csv(records, with_header=not done)
            if on_terminal:
                output = "\n".join(map(printable, output.decode().split("\n"))).encode()
            sys.stdout.buffer.write(output)
            sys.stdout.buffer.flush()
            done += len(rows)
            bars.update(bar, completed=done)
    if not done:
        say(f"{file} has no rows.")
    if bad.count:
        say(f"{bad.count:,} of {done:,} rows could not be tagged.")
        raise Exit(1)


def _tagged(model: "Model", rows: list["Row"], bad: BadRows) -> list[Record]:
    from models.data.examples import as_item, problem

    for row, verdict in zip(rows, model.classify([as_item(row) for row in rows]), strict=True):
        record = row.record
        for name in _ADDED:
            if name in record:
                _set_aside(record, name)
        if reason := problem(row):
            bad(row, reason)
            record["error"] = f"row {row.number}: {reason}"
        else:
            record["label"], record["probabilities"] = verdict.label, verdict.probabilities
            record["needs_review"], record["banks"] = verdict.needs_review, verdict.banks
            record["second_opinion"] = verdict.second_opinion
    return [row.record for row in rows]


def _set_aside(record: Record, name: str) -> None:
    """Keep a column that the answer would overwrite: label becomes input_label."""
    free = name
    while free in record:
        free = f"input_{free}"
    record[free] = record.pop(name)


def _as_csv(records: list[Record], *, with_header: bool) -> bytes:
    names = [name for name in records[0] if name not in _ADDED] + list(_ADDED)
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    if with_header:
        writer.writerow(map(spreadsheet_cell, names))
    writer.writerows([spreadsheet_cell(record.get(name)) for name in names] for record in records)
    return text.getvalue().encode()
