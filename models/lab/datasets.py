"""Turn labelled rows into the dataset for a comparison: texts, or a table."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from models.classes import refuse_too_many
from models.data.columns import match_columns
from models.data.examples import TEXT_FIELDS, Skip, training_examples
from models.data.rows import Row
from models.data.tables import as_text
from models.errors import DataError
from models.lab.tables import MISSING, read_table

FOLDS = 5
MAX_ROWS = 500_000

Labels = NDArray[np.int64]

# In a table, "category" is likelier to be a feature than "target" is.
_TABLE_LABEL = {"label": ("label", "target", "class", "category", "topic", "tag", "labels")}


class Dataset(NamedTuple):
    inputs: NDArray[Any]  # an `Example` for each text, or a row of cells: numbers, then categories
    labels: Labels
    classes: tuple[str, ...]
    notes: list[str]  # how the file was understood
    numeric: int = 0  # how many of a table's columns hold numbers

    @property
    def is_text(self) -> bool:
        return self.inputs.ndim == 1


def in_memory(rows: Iterable[Row], file: object) -> list[Row]:
    kept = list(islice(rows, MAX_ROWS + 1))
    if not kept:
        raise DataError(f"{file} has no rows")
    if len(kept) > MAX_ROWS:
        raise DataError(f"{file} has more than {MAX_ROWS:,} rows, which is the limit")
    return kept


def has_text(rows: Sequence[Row]) -> bool:
    return any(field in row.fields for row in rows for field in TEXT_FIELDS)


def text_dataset(rows: Sequence[Row], skip: Skip) -> Dataset:
    # Only bankwire's model could use the URL, so it is hidden: every learner sees the same words.
    examples = [replace(e, url="", source="") for e in training_examples(rows, {"label": ()}, skip)]
    # Or one copy of a text could be learned and the other scored.
    distinct = list({(e.title, e.summary, e.body, e.label): e for e in examples}.values())
    fields = [field for field in TEXT_FIELDS if any(getattr(each, field) for each in distinct)]
    notes = [f"Texts are read from: {', '.join(fields)}."]
    if repeats := len(examples) - len(distinct):
        notes.append(f"Repeated texts left out: {repeats:,}.")
    kept, labels, classes = _numbered([each.label for each in distinct], notes)
    return Dataset(np.fromiter(distinct, object)[kept], labels, classes, notes)


def table_dataset(rows: Sequence[Row], label_column: str | None, skip: Skip) -> Dataset:
    names = list(dict.fromkeys(name for row in rows for name in row.record))
    told = {"label": label_column} if label_column else {}
    label = match_columns(names, _TABLE_LABEL, told).get("label")
    if label is None:
        raise DataError(
            f"There is no label column, only {', '.join(names)[:200]}: "
            "name it with --column label=NAME"
        )
    # With its position for a title, a row has its label checked and spelled as a text's would be.
    given = (as_text(row.record.get(label)).strip() for row in rows)
    titled = [
        replace(row, fields={"title": str(at), "label": "" if name.casefold() in MISSING else name})
        for at, (row, name) in enumerate(zip(rows, given, strict=True))
    ]
    examples = training_examples(titled, {"label": ()}, skip)
    notes = [f"The label is read from: {label}."]
    kept, labels, classes = _numbered([each.label for each in examples], notes)
    names.remove(label)
    cells, numeric = read_table([rows[int(examples[at].title)] for at in kept], names, notes)
    return Dataset(cells, labels, classes, notes, numeric)


def check_classes(classes: Sequence[str], wanted: str) -> None:
    if len(classes) < 2:
        found = f"only {classes[0][:80]!r} has" if classes else "none has"
        raise DataError(f"Two classes or more need {wanted}, and {found}")
    refuse_too_many(classes)


def _numbered(names: list[str], notes: list[str]) -> tuple[Labels, Labels, tuple[str, ...]]:
    """The positions of the rows whose class can be in every fold, their labels, and the classes."""
    counts = Counter(names)
    classes = tuple(sorted(name for name in counts if counts[name] >= FOLDS))
    check_classes(classes, f"{FOLDS} different labelled rows each")
    if rare := sorted(counts.keys() - classes):
        notes.append(f"Classes left out, with under {FOLDS} rows: {', '.join(rare)[:200]}.")
    numbers = {name: number for number, name in enumerate(classes)}
    labels = np.array([numbers.get(name, -1) for name in names])
    return np.flatnonzero(labels >= 0), labels[labels >= 0], classes
