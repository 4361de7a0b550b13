"""`bankwire classify`: tag the rows of a file, without Redis."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit

from models.data.examples import as_item, problem
from models.data.rows import Row
from models.model import Model
from models.stories.kinds import Kinds, kinds_of
from models.stories.sketches import opening_tokens
from models.text import batches
from models.wording import counted
from worker.cli.options import Json, with_settings
from worker.cli.output import say
from worker.cli.progress import progress, suggesting_fast
from worker.cli.rows import BadRows, Columns, Encoding, free_name, rows_of, write_rows
from worker.settings import Settings

Record = dict[str, Any]

# New columns go last, as programs may count on the places of the others.
_ADDED = (
    *("label", "probabilities", "needs_review", "banks", "second_opinion", "error"),
    *("topic", "topic_probability", "risk", "risk_probability", "kind"),
)


@with_settings("model", "lenders", "kinds", "fast")
def classify(
    settings: Settings,
    file: Annotated[Path, Argument(help="CSV, TSV, xlsx or JSON Lines; - is standard input.")],
    columns: Columns = None,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Tag each row of a file, and print it with the answer.

    Rows keep their order and gain label, topic, risk and kind, with probabilities, needs_review,
    banks and second_opinion. A table comes out as CSV, and JSON Lines as JSON Lines. A bad row
    gains error instead, and the exit status is then 1.
    """
    model = Model.load(settings.model, settings.lenders, fast=settings.fast)
    rules = Kinds(settings.kinds) if settings.kinds else None
    bad, done, on_terminal = BadRows(), 0, sys.stdout.isatty()
    with progress() as bars:
        bar = bars.add_task("Tagging", total=None, visible=not on_terminal)
        every = suggesting_fast(rows_of([file], columns, encoding), file, bool(model.encoder))
        for rows in batches(every, lambda row: sum(map(len, row.fields.values()))):
            as_csv = rows[0].tabular and not as_json
            write_rows(
                _tagged(model, rules, rows, bad), _ADDED, as_csv=as_csv, with_header=not done
            )
            done += len(rows)
            rows.clear()  # so that the next rows reuse this memory while it is in the cache
            bars.update(bar, completed=done)
    if not done:
        say(f"{file} has no rows.")
    if bad.count:
        say(f"{bad.count:,} of {counted(done, 'row')} could not be tagged.")
        raise Exit(1)


def _tagged(model: Model, rules: Kinds | None, rows: list[Row], bad: BadRows) -> list[Record]:
    predictions = model.classify(items := [as_item(row) for row in rows])
    kinds = kinds_of(predictions, rules, lambda: opening_tokens(items))
    for row, prediction, kind in zip(rows, predictions, kinds, strict=True):
        record = row.record
        if not record.keys().isdisjoint(_ADDED):
            for name in filter(record.__contains__, _ADDED):
                record[free_name(record, name)] = record[name]
                del record[name]
        if reason := problem(row):
            bad(row, reason)
            record["error"] = f"{row.place}: {reason}"
        else:
            record["label"], record["probabilities"] = prediction.label, prediction.probabilities
            record["needs_review"], record["banks"] = prediction.needs_review, prediction.banks
            record["second_opinion"] = prediction.second_opinion
            record["topic"] = prediction.topic
            record["topic_probability"] = prediction.topic_probability
            record["risk"], record["risk_probability"] = (
                prediction.risk,
                prediction.risk_probability,
            )
            record["kind"] = kind
    return [row.record for row in rows]
