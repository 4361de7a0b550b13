"""An event as one line for a person."""

from bankwire import Event
from worker.cli.output import printable


def headline(event: Event) -> str:
    if event.event == "tagged":
        doubt = "?" if event.needs_review else ""
        verdict = f"{event.label} {event.probabilities[event.label]:.0%}{doubt}"
    else:
        verdict = f"{event.event}: {event.previous_label} -> {event.label}"
    source = f" ({event.source})" if event.source else ""
    when = event.tagged_at.astimezone()
    return printable(f"{when:%H:%M:%S}  {verdict:<17}  {event.title}{source}  id={event.id}")
