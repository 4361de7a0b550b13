"""Reads a user's rows for a command, reports the bad ones, and writes rows back."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

from msgspec.json import Encoder
from typer import BadParameter, Option

from models.data.columns import ARTICLE_COLUMNS
from models.data.dates import with_iso_dates
from models.data.examples import with_lone_topic_as_class
from models.data.rows import Row, read_rows
from models.data.tables import NOT_UTF8
from worker.cli.output import printable, say
from worker.cli.spreadsheets import csv_line

Columns = Annotated[
    list[str] | None,
    Option(
        "--column",
        metavar="FIELD=NAME",
        help="A column with an unusual name, such as title=Story. May be repeated.",
    ),
]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="The file's encoding, such as cp1252, if not UTF-8.")
]

_NAMED = 100  # bad rows; the rest are only counted


def rows_of(
    files: Sequence[Path],
    columns: list[str] | None,
    encoding: str | None,
    *,
    dated: bool = False,
    labelled: bool = False,
) -> Iterator[Row]:
    """The files' rows. A command that uses their dates sets `dated`; their answers, `labelled`."""
    told = named_columns(columns)
    for file in files:
        rows = read_rows(file, told, encoding=encoding)
        rows = with_lone_topic_as_class(rows) if labelled and "topic" not in told else rows
        yield from with_iso_dates(rows) if dated else rows


def named_columns(columns: list[str] | None) -> dict[str, str]:
    """Read the --column options: each field's column."""
    told = {}
    for column in columns or []:
        field, _, name = column.partition("=")
        if field not in ARTICLE_COLUMNS or not name:
            raise BadParameter(
                f"{column!r} is not FIELD=NAME with one of {', '.join(ARTICLE_COLUMNS)}",
                param_hint="--column",
            )
        told[field] = name
    return told


class BadRows:
    """Call it with a row and a reason, to name the row on standard error and count it."""

    def __init__(self, listed: list[str] | None = None) -> None:
        self.count, self._listed = 0, listed

    def __call__(self, row: Row, reason: str) -> None:
        self.count += 1
        option = ", or give its --encoding" if reason == NOT_UTF8 else ""
        message = f"{row.file}, {row.place}: {reason}{option}"
        if self._listed is not None:
            self._listed.append(message)
        if self.count <= _NAMED:
            say(message)
        elif self.count == _NAMED + 1:
            say("Further bad rows are not listed.")


def free_name(record: dict[str, Any], name: str) -> str:
    """Where to keep a user's column that an answer would overwrite: label becomes input_label."""
    return free_name(record, f"input_{name}") if name in record else name


def encode_rows(
    records: Sequence[dict[str, Any]],
    added: Sequence[str],
    *,
    as_csv: bool,
    with_header: bool = True,
) -> bytes:
    """A user's rows, as JSON Lines or as CSV that ends with the `added` columns."""
    if not as_csv:
        return Encoder().encode_lines(records)
    names = [*(name for name in records[0] if name not in added), *added]
    lines = [csv_line(map(record.get, names)) for record in records]
    return "".join([csv_line(names), *lines] if with_header else lines).encode()


def write_rows(encoded: bytes) -> None:
    if sys.stdout.isatty():
        encoded = "\n".join(map(printable, encoded.decode().split("\n"))).encode()
    sys.stdout.buffer.write(encoded)
    sys.stdout.buffer.flush()
