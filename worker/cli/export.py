"""`bankwire export`: events or labels as JSON Lines or CSV."""

import csv
import sys
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from worker.cli.options import REDIS, Json, Since, with_settings

if TYPE_CHECKING:
    from bankwire import Client
    from worker.settings import Settings

Row = dict[str, Any]

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@with_settings(*REDIS)
def export(
    settings: "Settings",
    labels: Annotated[
        bool,
        Option("--labels", help="Labels that stand, with their text, for `train` or `import`."),
    ] = False,
    since: Since = None,
    as_csv: Annotated[bool, Option("--csv", help="CSV that is safe in a spreadsheet.")] = False,
    as_json: Json = False,
) -> None:
    """Print the events that are still kept, or the labels, as JSON Lines or CSV."""
    import msgspec

    from worker.server_checks import connect

    with connect(settings) as client:
        rows = _labels(client, since) if labels else _events(client, since)
        if as_csv and not as_json:
            _write_csv(rows)
        else:
            sys.stdout.buffer.writelines(msgspec.json.encode(row) + b"\n" for row in rows)


def _events(client: "Client", since: datetime | None) -> Iterator[Row]:
    import msgspec

    from worker.entries import scan

    start = str(max(0, int(since.timestamp() * 1000))) if since else "-"
    for _, fields in scan(client.redis, client.keys.tagged, start):
        event = msgspec.json.decode(fields[b"data"])
        yield event | {"previous_label": event.get("previous_label")}


def _labels(client: "Client", since: datetime | None) -> Iterator[Row]:
    import msgspec

    from bankwire import format_time
    from worker.label_log import lessons, read_log

    for entry in lessons(read_log(client)):
        if since is None or entry.at >= since:
            yield msgspec.to_builtins(entry.article) | {
                "label": entry.label,
                "labeler": entry.labeler,
                "labelled_at": format_time(entry.at),
                "log_key": entry.key,
            }


def _write_csv(rows: Iterable[Row]) -> None:
    # Without a BOM, Excel garbles anything but ASCII.
    sys.stdout.reconfigure(encoding="utf-8-sig", newline="")  # type: ignore[union-attr]
    writer = csv.writer(sys.stdout)
    for number, row in enumerate(rows):
        if number == 0:
            writer.writerow(row)
        writer.writerow(map(_cell, row.values()))


def _cell(value: object) -> object:
    if isinstance(value, dict):
        value = [f"{name}: {share}" for name, share in value.items()]
    if isinstance(value, list):
        value = "; ".join(value)
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value
