"""`bankwire submit`: queue the articles in a file."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Generic, TypeVar

from typer import Argument, Exit

from worker.cli.options import REDIS, Json, with_settings
from worker.cli.output import print_json, progress, say

if TYPE_CHECKING:
    from worker.settings import Settings

Message = TypeVar("Message")


class FileMessages(Generic[Message]):
    """The messages in a file's rows. A bad row is reported and counted, and the rest go on."""

    def __init__(self, path: Path, read: Callable[[dict[str, str]], Message]) -> None:
        self.refused = 0
        self._path = path
        self._read = read

    def __iter__(self) -> Iterator[Message]:
        from bankwire import InvalidMessageError
        from models.data.rows import read_rows

        with progress() as bars:
            for row in bars.track(read_rows(self._path), description="Sending"):
                try:
                    if row.error:
                        raise InvalidMessageError(row.error)
                    yield self._read(row.fields)
                except InvalidMessageError as error:
                    self.refused += 1
                    say(f"{self._path}, row {row.number}: {error}")


@with_settings(*REDIS)
def submit(
    settings: "Settings",
    file: Annotated[Path, Argument(help="CSV, TSV, xlsx or JSON Lines, with a title in each row.")],
    as_json: Json = False,
) -> None:
    """Queue the articles in a file for tagging.

    Articles that were sent before are left out, so it is safe to run again. Bad rows are named,
    the rest are sent, and the exit status is then 1.
    """
    from bankwire import Article
    from worker.heartbeat import read_workers
    from worker.server_checks import connect

    articles = FileMessages(file, Article.from_fields)
    with connect(settings) as client:
        added = client.submit(articles)
        if not read_workers(client)[0]:
            say("No worker is running; the articles will wait for one.")
    queued, repeats = sum(added), added.count(False)
    if as_json:
        print_json({"queued": queued, "repeats": repeats, "refused": articles.refused})
    else:
        print(f"{queued:,} queued, {repeats:,} sent before, {articles.refused:,} refused")
    if articles.refused:
        raise Exit(1)
