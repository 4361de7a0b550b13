"""`bankwire tail`: follow events."""

from itertools import islice
from typing import TYPE_CHECKING, Annotated

from typer import Option

from worker.cli.logs import log_to_stderr
from worker.cli.options import REDIS, Json, Since, with_settings
from worker.cli.output import print_json

if TYPE_CHECKING:
    from worker.settings import Settings


@with_settings(*REDIS)
def tail(
    settings: "Settings",
    label: Annotated[str | None, Option(metavar="CLASS", help="Only this class.")] = None,
    last: Annotated[
        int, Option("--last", "-n", min=0, help="Begin with this many past events.")
    ] = 10,
    since: Since = None,
    limit: Annotated[int | None, Option(min=1, help="Stop after this many events.")] = None,
    as_json: Json = False,
) -> None:
    """Follow events as they are published."""
    from worker.cli.headlines import headline
    from worker.model_store import active_model
    from worker.server_checks import connect
    from worker.settlement import find_class

    log_to_stderr()
    with connect(settings) as client:
        if label and (model := active_model(client)):
            label = find_class(label, model.classes)
        for event in islice(client.subscribe(label, since=since, last=last), limit):
            if as_json:
                print_json(event)
            else:
                print(headline(event), flush=True)
