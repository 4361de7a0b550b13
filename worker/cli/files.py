"""Messages from the rows of a user's file."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Generic, TypeVar

from bankwire import InvalidMessageError
from models.data.columns import ARTICLE_COLUMNS
from models.data.rows import read_rows
from worker.cli.output import progress, say

Message = TypeVar("Message")

_COLUMNS = {**ARTICLE_COLUMNS, "labeler": ("labeler", "labeller", "labelledby", "annotator")}


class FileMessages(Generic[Message]):
    """A bad row is reported and counted, and the rest go on."""

    def __init__(self, path: Path, read: Callable[[dict[str, str]], Message]) -> None:
        self.refused = 0
        self._path = path
        self._read = read

    def __iter__(self) -> Iterator[Message]:
        with progress() as bars:
            for row in bars.track(
                read_rows(self._path, vocabulary=_COLUMNS), description="Sending"
            ):
                try:
                    if row.error:
                        raise InvalidMessageError(row.error)
                    yield self._read(row.fields)
                except InvalidMessageError as error:
                    self.refused += 1
                    say(f"{self._path}, row {row.number}: {error}")
