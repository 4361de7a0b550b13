"""Reads a watchlist: a table of companies, or a plain list of names."""

import re
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from models.data.columns import match_columns, plain
from models.data.rows import Row, read_rows
from models.data.tables import as_text
from models.errors import DataError

MAX_NAME_CHARACTERS = 300

_COLUMNS = {
    "name": (
        "name", "names", "company", "companyname", "nameofcompany", "nameofthecompany", "borrower",
        "borrowername", "nameofborrower", "nameoftheborrower", "entity", "entityname",
        "customername", "accountname", "legalname", "counterparty", "issuer", "issuername",
        "obligor", "securityname", "scripname", "scname", "fininstrmnm",
    ),
    "aliases": ("aliases", "alias", "aka", "alsoknownas", "othernames"),
    "id": ("id", "ownid", "ourid", "borrowerid", "customerid", "companyid", "entityid", "code"),
    "symbol": ("symbol", "nsesymbol", "ticker", "securityid", "scripid", "tckrsymb"),
    "isin": ("isin", "isinnumber", "isinno", "isincode"),
    "exclude": ("exclude", "excludes", "excluded", "exclusions", "excludephrases", "except", "not"),
}  # fmt: skip
_SEPARATOR = re.compile(r"[;|\n]|,(?!\s*(?:ltd|limited|pvt|llp|inc|plc|llc)\b)", re.IGNORECASE)
_BLANKS = ("N/A", "NA", "NIL")


class Watched(Struct, gc=False):
    """A row of a watchlist."""

    id: str
    name: str
    aliases: list[str]
    excluded: list[str]
    symbol: str
    isin: str
    columns: dict[str, str]  # the list's own, such as an exposure


def read_watchlist(path: Path) -> list[Watched]:
    # An editor empties the file before it writes. A list with no names still has its header.
    if path.is_file() and not path.stat().st_size:
        raise DataError(f"{path} is empty: it needs names, or a header such as id,name,aliases")
    return list(_watched(read_rows(path, vocabulary=_COLUMNS, plain_list="name")))


def _watched(rows: Iterator[Row]) -> Iterator[Watched]:
    heads: tuple[str, ...] = ()
    for row in rows:
        get, record = row.fields.get, row.record
        if heads != tuple(record):
            heads = tuple(record)
            # "Alias 1", "Alias 2" and so on.
            more = [head for head in heads if plain(head).startswith("alias")]
            used = {*more, *match_columns(heads, _COLUMNS, {}).values()}
            own = [head for head in heads if head not in used and not head.startswith("(column ")]
        name = " ".join(get("name", "").replace("\0", " ").split())
        if row.error or not any(map(str.isalnum, name)):
            lacks = "it has no name" if "name" in row.fields else "no column is headed `name`"
            raise DataError(f"{row.file}, {row.place}: {row.error or lacks}")
        aliases = _split("|".join([get("aliases", ""), *(as_text(record[head]) for head in more)]))
        excluded = _split(get("exclude", ""))
        symbol, isin = ("".join(_split(get(field, ""))[:1]).upper() for field in ("symbol", "isin"))
        if max(map(len, (name, symbol, *aliases, *excluded))) > MAX_NAME_CHARACTERS:
            raise DataError(
                f"{row.file}, {row.place}: a name is longer than {MAX_NAME_CHARACTERS} characters"
            )
        columns = {head: as_text(record[head]).strip() for head in own}
        yield Watched(get("id") or symbol or name, name, aliases, excluded, symbol, isin, columns)


def _split(cell: str) -> list[str]:
    if not cell:
        return []
    parts = dict.fromkeys(map(str.strip, _SEPARATOR.split(cell)))
    return [each for each in parts if any(map(str.isalnum, each)) and each.upper() not in _BLANKS]
