"""Tells whoever brings a large file that there is a quicker way."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from worker.cli.output import say

if TYPE_CHECKING:
    from models.data.rows import Row
    from models.model import Model

_LARGE_BYTES, _MANY_ROWS = 10_000_000, 10_000


def noting_slowness(rows: Iterator["Row"], file: Path, model: "Model") -> Iterator["Row"]:
    """Name --fast at the start of a large file, or once a stream has proved to be long."""
    is_large = file.is_file() and file.stat().st_size > _LARGE_BYTES
    yield from islice(rows, 0 if is_large else _MANY_ROWS)
    for row in islice(rows, 1):
        if model.encoder:
            say(
                "This may take a while: with the second opinion, 100,000 rows take minutes. "
                "With --fast they take seconds, and a few more answers are wrong."
            )
        yield row
    yield from rows
