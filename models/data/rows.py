"""Read the rows of a CSV, TSV, Excel or JSON Lines file, one at a time."""

import codecs
import io
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

import msgspec

from models.data.columns import ARTICLE_COLUMNS, Vocabulary, match_columns
from models.data.delimited import delimited_records, is_plain_list
from models.data.tables import (
    HEADER_ROWS,
    NOT_UTF8,
    UNDECODED_BYTE,
    Record,
    as_text,
    replace_undecoded,
)
from models.errors import DataError

MAX_LINE = 10_000_000  # characters

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_COMMENT = re.compile(r"\s*#(?![\w ]*[,;\t|]\S)(?!\d)")  # but not a column or an id such as #12
_UTF16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_decode = msgspec.json.Decoder(dict[str, Any]).decode


class Row(msgspec.Struct, gc=False):
    number: int  # the line, or the spreadsheet row, where it begins
    fields: dict[str, str]  # by our names: title, summary, label and so on
    record: dict[str, Any]  # as the file has it
    error: str | None = None
    file: str = ""
    tabular: bool = True  # whether every row of its file has the same columns
    sheet: str = ""  # in a workbook that has several

    @property
    def place(self) -> str:
        """Where the row is in its file, for messages."""
        return f"sheet {self.sheet!r}, row {self.number}" if self.sheet else f"row {self.number}"


def read_rows(
    path: Path | str,
    columns: Mapping[str, str] | None = None,
    *,
    encoding: str | None = None,
    vocabulary: Vocabulary = ARTICLE_COLUMNS,
    plain_list: str | None = None,
) -> Iterator[Row]:
    """Each row that isn't blank. The content tells the format, and `-` is standard input.

    `columns` maps a field to its column, where that has an unusual name. A bad row comes with its
    `error`; a file that can't be read at all raises `DataError`. With `plain_list`, a text file
    may have comments, and one with no header is a list of values for that column.
    """
    records = read_records(path, columns, encoding, vocabulary, plain_list)
    return map(row_reader(path, columns, vocabulary), records)


def read_records(
    path: Path | str,
    columns: Mapping[str, str] | None,
    encoding: str | None,
    vocabulary: Vocabulary = ARTICLE_COLUMNS,
    plain_list: str | None = None,
) -> Iterator[Record]:
    """The first half of `read_rows`: what must be done in the file's order."""
    try:
        with nullcontext(sys.stdin.buffer) if str(path) == "-" else Path(path).open("rb") as file:
            assert isinstance(file, io.BufferedReader)
            yield from _records(file, encoding, vocabulary, columns or {}, plain_list)
    except OSError as error:
        raise DataError(f"Cannot read {_name(path)}: {error.strerror or error}") from error
    except (DataError, UnicodeError) as error:
        raise DataError(f"Cannot read {_name(path)}: {error}") from error


def row_reader(
    path: Path | str, columns: Mapping[str, str] | None, vocabulary: Vocabulary = ARTICLE_COLUMNS
) -> Callable[[Record], Row]:
    """The second half: a function that makes a row of any one of the file's records."""
    origin = _name(path)

    @lru_cache(maxsize=64)
    def locate(names: tuple[str, ...]) -> list[tuple[str, str]]:
        return list(match_columns(names, vocabulary, columns or {}).items())

    def read(record: Record) -> Row:
        sheet, number, content, error = record
        tabular = not isinstance(content, str)
        if isinstance(content, str):
            content, error = _decoded(content)
        fields = {}
        for field, name in locate(tuple(content)):
            value = content[name]
            fields[field] = value.strip() if type(value) is str else as_text(value)
        return Row(number, fields, content, error, origin, tabular, sheet)

    return read


def _name(path: Path | str) -> str:
    return "standard input" if str(path) == "-" else str(path)


def _records(
    file: io.BufferedReader,
    encoding: str | None,
    vocabulary: Vocabulary,
    told: Mapping[str, str],
    plain_list: str | None,
) -> Iterator[Record]:
    start = file.peek(4)
    if start.startswith(_WORKBOOKS):
        from models.data.workbooks import workbook_records  # loading it takes a while

        return workbook_records(file.read(), vocabulary, told)
    encoding = encoding or ("utf-16" if start.startswith(_UTF16) else "utf-8-sig")
    try:
        # Bytes that don't decode become lone surrogates, which spoil only their own row.
        text = io.TextIOWrapper(file, encoding, errors="surrogateescape")
    except LookupError as error:
        raise DataError(f"there is no encoding named {encoding!r}") from error
    lines = _lines(text)
    if plain_list:
        lines = ("\n" if _COMMENT.match(line) else line for line in lines)
    opening = list(islice(lines, HEADER_ROWS))
    first = next(filter(None, map(str.strip, opening)), "")
    if any(re.search("\0.\0.\0", line) for line in opening):
        raise DataError("it is binary, or UTF-16 with no byte-order mark: save it as UTF-8")
    if first in ("[", "{") or first.replace(" ", "").startswith("[{"):
        raise DataError("it is JSON, not JSON Lines: write one object on each line, as jq -c does")
    # A cut or stray first line must not hide what the rest are.
    if first.startswith("{") or 2 * sum(line.startswith('{"') for line in opening) > len(opening):
        numbered = enumerate(chain(opening, lines), 1)
        return (("", number, line, None) for number, line in numbered if not line.isspace())
    if plain_list and is_plain_list(opening, vocabulary):
        return _listed(chain(opening, lines), plain_list)
    return delimited_records(opening, lines, vocabulary, told) if first else iter(())


def _listed(lines: Iterator[str], column: str) -> Iterator[Record]:
    for number, line in enumerate(lines, 1):
        if value := re.sub(r"(^|\s)#(\s.*|\D.*)?$", "", line.strip()).strip(' ",;'):
            error = NOT_UTF8 if UNDECODED_BYTE.search(value) else None
            yield "", number, {column: replace_undecoded(value)}, error


def _lines(text: io.TextIOWrapper) -> Iterator[str]:
    while line := text.readline(MAX_LINE):
        if len(line) == MAX_LINE:
            raise DataError(f"a line is longer than {MAX_LINE:,} characters")
        yield line


def _decoded(line: str) -> tuple[dict[str, Any], str | None]:
    """The object on a line of JSON Lines, and what is wrong with it."""
    try:
        return _decode(line), None
    except UnicodeError:
        reason = NOT_UTF8
    except (msgspec.DecodeError, RecursionError) as error:
        reason = f"it is not a JSON object ({error})"
    return {"line": replace_undecoded(line.strip())}, reason
