"""Read the records of text that is separated by commas, tabs, semicolons or bars."""

import csv
import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import chain, zip_longest

from models.data import tables
from models.data.columns import Vocabulary, match_columns

_SEPARATORS = ",\t;|"
_NO_SEPARATOR = "\0"  # for a bare list of headlines, whose commas separate nothing
# In prose, a comma is inside a number, or a space follows it, perhaps after a closing quote.
_NOT_PROSE = r"""(?!(?:""|['’”])*[^\S\t]|(?<=\d,)(?:\d\d,)*\d{3}\b)"""
_WORD = re.compile(r"[\w\u0900-\u0dff]{4}")  # \w lacks the vowel signs of India's scripts

csv.field_size_limit(10_000_000)
_reader = partial(csv.reader, skipinitialspace=True)


def delimited_records(
    opening: list[str], rest: Iterator[str], vocabulary: Vocabulary, told: Mapping[str, str]
) -> Iterator[tables.Record]:
    """The records below the header, which is among the `opening` lines."""
    candidates = [
        next(_reader([line], delimiter=separator))[: tables.MAX_COLUMNS + 1]
        for line in opening
        for separator in _SEPARATORS
    ]
    best = tables.find_header(candidates, vocabulary, told)
    top, position = divmod(best, len(_SEPARATORS))
    header, names = candidates[best], tables.column_names(candidates[best])
    separator, width = _SEPARATORS[position] if len(names) > 1 else _NO_SEPARATOR, len(names)
    are_rows = partial(_are_rows, header=opening[top], separator=separator)
    lines = chain(opening[top + 1 :], rest)
    for number, cells, error in _split(lines, top + 2, separator, are_rows):
        joined = "".join(cells)
        # Joined files repeat the header, and a table pasted from a chat ends with a code fence.
        if joined.strip() in ("", "```") or cells == header:
            continue
        if not joined.isascii() and tables.UNDECODED_BYTE.search(joined):
            cells, error = list(map(tables.replace_undecoded, cells)), tables.NOT_UTF8
        if "".join(cells[width:]).strip():
            error = f"it has {len(cells)} cells, but the header has {width}"
            cells = [*cells[: width - 1], ", ".join(cells[width - 1 :])]
        yield "", number, dict(zip_longest(names, cells[:width], fillvalue="")), error


def is_plain_list(opening: list[str], vocabulary: Vocabulary) -> bool:
    """Whether these lines have no header, and too few separators to be a table that lacks one."""
    filled = [line.strip().strip(",;") for line in opening if line.strip()]
    cells = (re.split(f"[{_SEPARATORS}]", line) for line in filled)
    if any(match_columns(each, vocabulary, {}) for each in cells):
        return False
    return 2 * sum(bool(re.search(r"[\t;|]|,(?!\s)", line)) for line in filled) <= len(filled)


def _split(
    lines: Iterator[str], number: int, separator: str, are_rows: Callable[[list[str]], bool]
) -> Iterator[tuple[int, list[str], str | None]]:
    """Split lines into cells. A stray quote spoils its own line and swallows no others."""
    taken: list[str] = []
    reader = partial(_reader, delimiter=separator, strict=True)

    def feed(again: list[str]) -> Iterator[str]:
        for line in chain(again, lines):
            taken.append(line)
            yield line

    rows = reader(feed([]))
    while True:
        try:
            cells = next(rows)
            if len(taken) > 1 and are_rows(taken):
                raise csv.Error
            yield number, cells, None
        except StopIteration:
            return
        except csv.Error:
            # A real quoted cell can begin only on the last line, so no other is read twice more.
            rows = reader(feed([taken.pop()] if len(taken) > 1 else []))
            for at, line in enumerate(taken, number):
                try:
                    yield at, next(reader([line])), None
                except csv.Error:
                    if separator in ("\t", _NO_SEPARATOR):  # these often leave quotes as they are
                        yield at, line.rstrip("\n").split(separator), None
                    else:
                        yield at, [line.strip()], "a quote is not closed, or has text after it"
        number += len(taken)
        taken.clear()


def _are_rows(lines: list[str], header: str, separator: str) -> bool:
    """Whether lines that quotes join into one row look like whole rows, so the quotes are stray."""
    if separator == _NO_SEPARATOR:  # no headline or name takes three lines
        return len(lines) > 2 and bool(re.search("title|headline|name", header, re.IGNORECASE))
    after = "" if f"{separator} " in header else _NOT_PROSE
    find = re.compile(re.escape(separator) + after).findall
    filled, width = filter(str.strip, lines), len(find(header))
    whole = [len(find(line)) == width > 0 and bool(_WORD.search(line)) for line in filled]
    return whole[0] and sum(whole) > 0.7 * len(whole)
