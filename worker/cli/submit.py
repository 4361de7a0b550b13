"""`bankwire submit`: queue the articles in a file."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Annotated, TypeVar

from typer import Argument, Exit

from bankwire import Article, InvalidMessageError
from models.data.rows import Row
from worker.cli.logs import log_to_stderr
from worker.cli.options import REDIS, Json, with_settings
from worker.cli.output import print_json, say
from worker.cli.progress import tracked
from worker.cli.rows import BadRows, Columns, Encoding, rows_of
from worker.ops.server_checks import connect
from worker.settings import Settings
from worker.store.heartbeat import read_workers

Message = TypeVar("Message")


@with_settings(*REDIS)
def submit(
    settings: Settings,
    file: Annotated[Path, Argument(help="CSV, TSV, xlsx or JSON Lines, with a title in each row.")],
    columns: Columns = None,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Queue the articles in a file for tagging.

    Articles that were sent before are left out, so it is safe to run again. Bad rows are named,
    the rest are sent, and the exit status is then 1.
    """
    log_to_stderr()
    bad, rows = BadRows(), rows_of([file], columns, encoding, dated=True)
    with connect(settings) as client:
        added = client.submit(messages(rows, lambda row: Article.from_fields(row.fields), bad))
        if any(added) and not read_workers(client)[0]:
            say("No worker is running; the articles will wait for one.")
    queued, repeats = sum(added), added.count(False)
    if as_json:
        print_json({"queued": queued, "repeats": repeats, "refused": bad.count})
    else:
        print(f"{queued:,} queued, {repeats:,} sent before, {bad.count:,} refused")
    if bad.count:
        raise Exit(1)


def messages(
    rows: Iterable[Row], read: Callable[[Row], Message], bad: BadRows
) -> Iterator[Message]:
    """The message in each row. A bad row is named, and the rest go on."""
    with tracked(rows, "Sending") as sent:
        for row in sent:
            try:
                if row.error:
                    raise InvalidMessageError(row.error)
                yield read(row)
            except InvalidMessageError as error:
                bad(row, str(error))
