"""`bankwire annotate`: label the rest of a partly labelled file."""

from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from models.data.columns import ARTICLE_COLUMNS, match_columns, plain
from models.data.examples import as_item, training_examples, with_one_label, with_text
from models.data.rows import Row
from models.errors import DataError
from models.lab import annotation
from models.lab.datasets import in_memory
from models.lab.tables import MISSING
from models.model import SURE
from models.text import MODEL_LABELLED
from models.wording import counted
from worker.cli.options import Json
from worker.cli.output import say
from worker.cli.progress import steps
from worker.cli.rows import (
    BadRows,
    Columns,
    Encoding,
    encode_rows,
    free_name,
    named_columns,
    rows_of,
    write_rows,
)

GIVEN = "given"
_ADDED = ("labelled_by", "confidence", "needs_review", "error")


def annotate(
    file: Annotated[Path, Argument(help="Texts, some with a label; - is standard input.")],
    review: Annotated[
        int, Option(min=0, metavar="N", help="How many of the least sure rows to list.")
    ] = 10,
    blank: Annotated[
        str | None, Option(metavar="TEXT", help="A label that means there is none, such as NA.")
    ] = None,
    columns: Columns = None,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Fill in the missing labels of a file, and print it in a form that `train` reads.

    Rows keep their order and their given labels. The others gain a label, marked model-labelled,
    with confidence and needs_review. A table comes out as CSV, and JSON Lines as JSON Lines. A bad
    row gains error instead, and the exit status is then 1.
    """
    rows = in_memory(map(with_one_label, rows_of([file], columns, encoding, labelled=True)), file)
    bad = BadRows()
    if not any("label" in row.fields for row in rows):
        raise DataError(f"{file} has no label column: name it with --column label=NAME")
    _clear_blanks(rows, blank)
    refused: list[tuple[Row, str]] = []
    readable = list(with_text(rows, lambda row, reason: refused.append((row, reason))))
    told = named_columns(columns)
    for row in rows:
        _prepare_columns(row, told)
    for row, reason in refused:
        bad(row, reason)
        row.record["error"] = f"{row.place}: {reason}"
    # What an earlier run labelled stays, and is not learned from as if a person had said it.
    usable = [row for row in readable if row.record["labelled_by"] != MODEL_LABELLED]
    given = _given_labels(usable)
    with steps("Annotating") as step:
        found = annotation.annotate([as_item(row) for row in usable], given, step)
    for at, (label, confidence) in found.items():
        usable[at].record.update(
            label=label,
            labelled_by=MODEL_LABELLED,
            confidence=confidence,
            needs_review=confidence < SURE,
        )
    as_csv = rows[0].tabular and not as_json
    write_rows(encode_rows([row.record for row in rows], _ADDED, as_csv=as_csv))

    unsure = sum(each.confidence < SURE for each in found.values())
    sizes = sorted(Counter(filter(None, given)).items())
    say("Given: " + ", ".join(f"{name} {count:,}" for name, count in sizes))
    need = counted(unsure, "needs", "need")
    say(f"Model-labelled: {counted(len(found), 'row')}, of which {need} review.")
    for at in sorted(found, key=lambda at: found[at].confidence)[:review]:
        row, (label, confidence) = usable[at], found[at]
        text = as_item(row)
        opening = (text.title or text.summary or text.body)[:100]
        say(f"Least sure: {row.place}, {label} {confidence:.2f}: {opening}")
    if bad.count:
        say(f"{bad.count:,} of {counted(len(rows), 'row')} could not be used.")
        raise Exit(1)


def _clear_blanks(rows: list[Row], blank: str | None) -> None:
    """Empty the labels that mean there is none. NA may be a class, so the user must say."""
    for row in rows:
        label = row.fields.get("label", "")
        if blank is None and label and label.casefold() in MISSING:
            raise DataError(
                f"{row.file}, {row.place}: if the label {label!r} means there is none, "
                f"give --blank {label!r}; if it is a class, give --blank ''"
            )
        if blank and label.casefold() == blank.casefold():
            row.fields["label"] = ""


def _prepare_columns(row: Row, told: dict[str, str]) -> None:
    """Put the given label in `label`, where `train` looks first. No cell of the user's is lost."""
    record = row.record
    found = match_columns(record, ARTICLE_COLUMNS, told)
    source = found.get("label") or found.get("topic")
    label = record[source] if source and row.fields.get("label") else None
    annotated = record.get("labelled_by", False) in (GIVEN, MODEL_LABELLED, "", None)
    if annotated and label is not None and record["labelled_by"] == MODEL_LABELLED:
        return
    row.record = {}
    for name, value in record.items():
        if plain(name) == "label" and name == source:
            row.record["label"] = label
        elif plain(name) == "label" or (name in _ADDED and not annotated):
            row.record[free_name(record, name)] = value
        elif name not in _ADDED:
            row.record[name] = value
    row.record.update(label=label, labelled_by=None if label is None else GIVEN)


def _given_labels(rows: list[Row]) -> list[str]:
    """Each row's label as `train` would spell it, or an empty string."""
    labelled = [row for row in rows if row.fields.get("label")]
    counts = Counter(" ".join(row.fields["label"].split()) for row in labelled)
    known = sorted(counts, key=counts.__getitem__)  # so that a class with one example is kept
    examples = iter(training_examples(labelled, {"label": known}, BadRows()))
    return [next(examples).label if row.fields.get("label") else "" for row in rows]
