"""Find the header and the records of a table: delimited text, or a workbook."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, time
from io import BytesIO
from itertools import chain, islice, zip_longest
from typing import IO, Any

from models.data.columns import Vocabulary, match_columns
from models.errors import DataError

# A row's number, its values by column, and what is wrong with it.
Record = tuple[int, dict[str, Any], str | None]

HEADER_ROWS = 50  # how far down the header may be
MAX_CELLS = 50_000_000  # in a workbook, which is read whole
_SEPARATORS = ",\t;|"
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
UNDECODED = "it is not UTF-8: save the file as UTF-8, or give its --encoding"

csv.field_size_limit(10_000_000)


def as_text(value: object) -> str:
    """A cell or a JSON value as a person would type it."""
    if value is None:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, date | time):
        return value.isoformat()
    return str(value)


def mended(text: str) -> str:
    """The text with a replacement character for each byte that didn't decode."""
    return _STRAY_BYTE.sub("\ufffd", text)


def delimited_records(
    lines: Iterator[str], vocabulary: Vocabulary, told: Mapping[str, str]
) -> Iterator[Record]:
    opening = list(islice(lines, HEADER_ROWS))
    candidates = [
        (number, separator, next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
        for number, line in enumerate(opening, 1)
        for separator in _SEPARATORS
    ]
    best = _find_header([cells for _, _, cells in candidates], vocabulary, told)
    top, separator, header = candidates[best]
    names = _names(header)
    if len(names) == 1:  # a bare list of headlines, whose commas separate nothing
        separator = "\0"
    below = chain(opening[top:], lines)
    for number, cells, error in _split(below, top + 1, separator):
        if record := _record(number, cells, names, error):
            yield record


def sheet_records(
    file: IO[bytes], vocabulary: Vocabulary, told: Mapping[str, str]
) -> Iterator[Record]:
    """The records of the sheet whose header names the most fields; the first, if several do."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(BytesIO(file.read()))
        opened = [book.get_sheet_by_name(n, load_merged_cells=False) for n in book.sheet_names]
        if sum(sheet.total_height * sheet.total_width for sheet in opened) > MAX_CELLS:
            raise DataError(f"it spans more than {MAX_CELLS:,} cells; save it as CSV")
        sheets = [sheet.to_python(skip_empty_area=False) for sheet in opened]
    except CalamineError as error:
        raise DataError(f"it is not a workbook that can be opened ({error})") from error
    candidates = [
        (rows, number, [as_text(cell) for cell in cells])
        for rows in sheets
        for number, cells in enumerate(rows[:HEADER_ROWS], 1)
    ]
    best = _find_header([cells for _, _, cells in candidates], vocabulary, told)
    rows, top, header = candidates[best]
    names = _names(header)
    for number, cells in enumerate(rows[top:], top + 1):
        if record := _record(number, [as_text(cell) for cell in cells], names, None):
            yield record


def _find_header(
    candidates: Sequence[list[str]], vocabulary: Vocabulary, told: Mapping[str, str]
) -> int:
    """The first of the rows that name the most fields."""
    found = [match_columns(cells, vocabulary, told) for cells in candidates]
    if not any(found):
        first = ", ".join(candidates[0])[:200] if candidates else ""
        wanted = told.values() or [field for field in vocabulary if field != "id"][:2]
        raise DataError(
            f"no header has a column such as {' or '.join(map(repr, wanted))}; its first row is: "
            f"{first}. If that is not a header, add a line above it that names the columns"
        )
    # Several cells win a tie, so a title such as "News" is not taken for the header.
    several = [sum(map(bool, cells)) > 1 for cells in candidates]
    best = max(range(len(found)), key=lambda at: (len(found[at]), several[at]))
    for field, name in told.items():
        if field not in found[best]:
            raise DataError(f"it has no column {name!r}, only {', '.join(candidates[best])[:200]}")
    return best


def _names(header: list[str]) -> list[str]:
    """The header's cells, with a name of its own for each blank or repeated one."""
    names: dict[str, None] = {}
    for position, cell in enumerate(header, 1):
        name = mended(cell.strip())
        names[name if name and name not in names else f"{name} (column {position})".strip()] = None
    return list(names)


def _split(
    lines: Iterable[str], number: int, separator: str
) -> Iterator[tuple[int, list[str], str | None]]:
    """Split lines into cells. A stray quote spoils its own line and swallows no others."""
    taken: list[str] = []
    again: list[str] = []
    rest = iter(lines)

    def feed() -> Iterator[str]:
        while line := again.pop() if again else next(rest, ""):
            taken.append(line)
            yield line

    def reader() -> Iterator[list[str]]:
        return csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=True)

    rows = reader()
    while True:
        try:
            yield number, next(rows), None
        except StopIteration:
            return
        except csv.Error:
            again.extend(reversed(taken[1:]))
            del taken[1:]
            rows = reader()
            if separator in "\t\0":  # such files often leave quotes as they are
                yield number, taken[0].rstrip("\n").split(separator), None
            else:
                yield number, [taken[0].strip()], "a quote is not closed, or has text after it"
        number += len(taken)
        taken.clear()


def _record(number: int, cells: list[str], names: list[str], error: str | None) -> Record | None:
    """None for a blank row, or for the header again where files were joined."""
    joined = "".join(cells)
    if not joined.strip() or cells == names:
        return None
    if not joined.isascii() and _STRAY_BYTE.search(joined):
        cells, error = [mended(cell) for cell in cells], UNDECODED
    if "".join(cells[len(names) :]).strip():
        error = f"it has {len(cells)} cells, but the header has {len(names)}"
        cells = [*cells[: len(names) - 1], ", ".join(cells[len(names) - 1 :])]
    return number, dict(zip_longest(names, cells[: len(names)], fillvalue="")), error
