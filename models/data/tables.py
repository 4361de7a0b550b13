"""Find the header, name the columns and read the cells of any kind of table."""

import re
from collections.abc import Collection, Mapping, Sequence
from datetime import date, time
from typing import Any

from models.data.columns import Vocabulary, match_columns
from models.errors import DataError

# A row's sheet, its number, its values by column or its line of JSON, and what is wrong with it.
Record = tuple[str, int, dict[str, Any] | str, str | None]

HEADER_ROWS = 50  # how far down the header may be
MAX_COLUMNS = 16_384  # as in Excel
NOT_UTF8 = "it is not UTF-8: save the file as UTF-8"
UNDECODED_BYTE = re.compile("[\udc80-\udcff]")


def as_text(value: object) -> str:
    """A cell or a JSON value as a person would type it."""
    if value is None:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value.isoformat() if isinstance(value, date | time) else str(value)


def replace_undecoded(text: str) -> str:
    """The text with a replacement character for each byte that didn't decode."""
    return UNDECODED_BYTE.sub("\ufffd", text)


def find_header(rows: Sequence[list[str]], vocabulary: Vocabulary, told: Mapping[str, str]) -> int:
    """The position of the first of the rows that name the most fields."""
    found = [match_columns(cells, vocabulary, told) for cells in rows]
    if not any(found):
        first = ", ".join(rows[0])[:200] if rows else ""
        wanted = told.values() or [field for field in vocabulary if field != "id"][:2]
        raise DataError(
            f"no header has a column such as {' or '.join(map(repr, wanted))}; its first row is: "
            f"{first}. If that is not a header, add a line above it that names the columns"
        )
    # Several cells win a tie, so a title such as "News" is not taken for the header.
    best = max(range(len(rows)), key=lambda at: (len(found[at]), has_several(rows[at])))
    for field, name in told.items():
        if field not in found[best]:
            raise DataError(f"it has no column {name!r}, only {', '.join(rows[best])[:200]}")
    return best


def has_several(cells: list[str]) -> bool:
    return len(cells) - cells.count("") > 1


def column_names(header: Collection[str]) -> list[str]:
    """The header's cells, with a name of its own for each blank or repeated one."""
    if len(header) > MAX_COLUMNS:
        raise DataError(f"it has more than {MAX_COLUMNS:,} columns, which is the limit")
    names: dict[str, None] = {}
    for position, cell in enumerate(header, 1):
        name = replace_undecoded(cell.strip())
        names[name if name and name not in names else f"{name} (column {position})".strip()] = None
    return list(names)
