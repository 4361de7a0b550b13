"""`bankwire tail`: follow events."""

from collections import deque
from itertools import islice
from typing import TYPE_CHECKING, Annotated

from typer import Option

from worker.cli import selection as by
from worker.cli.logs import log_to_stderr
from worker.cli.options import REDIS, Json, Since, with_settings
from worker.cli.output import print_json, say

if TYPE_CHECKING:
    from collections.abc import Iterable

    from bankwire import Event
    from worker.settings import Settings


@with_settings(*REDIS, "lenders")
def tail(
    settings: "Settings",
    label: by.Label = None,
    bank: by.Banks = None,
    kind: by.Kinds = None,
    min_probability: by.MinProbability = 0,
    first_of_story: by.First = False,
    watched: by.Watched = False,
    last: Annotated[
        int, Option("--last", "-n", min=0, help="Begin with this many past events.")
    ] = 10,
    since: Since = None,
    until: by.Until = None,
    limit: Annotated[int | None, Option(min=1, help="Stop after this many events.")] = None,
    as_json: Json = False,
) -> None:
    """Follow events as they are published. With --until, print past ones and stop."""
    from worker.cli.headlines import headline
    from worker.server_checks import connect

    log_to_stderr()
    banks = by.lenders_named(settings, bank)
    wanted = by.Selection(banks, kind, min_probability, first_of_story, watched)
    with connect(settings) as client:
        label = by.class_named(client, label)
        events: Iterable[Event]
        if until:
            events = filter(wanted, client.history(label, since=since, until=until))
            events = events if since else deque(events, last)
        else:
            events = client.subscribe(
                label, since=since, last=last, where=wanted, on_missed=lambda gap: say(str(gap))
            )
        for event in islice(events, limit):
            if as_json:
                print_json(event)
            else:
                print(headline(event), flush=True)
