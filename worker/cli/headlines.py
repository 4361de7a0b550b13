"""Prints an event as one line for a person."""

from datetime import UTC, datetime

from bankwire import Event
from models.questions import NO_RISK
from models.topics import KIND_OF_TOPIC
from worker.cli.output import show
from worker.wording import watched_names


def print_headline(event: Event) -> None:
    if event.event != "tagged" and event.label != event.previous_label:
        answer = f"{event.event}: {event.previous_label} -> {event.label}"
    elif event.decided_by == "labeler":
        answer = event.label
    else:
        doubt = "?" if event.needs_review else ""
        answer = f"{event.label} {event.probabilities[event.label]:.0%}{doubt}"
    what = _changed(event.previous_topic, event.topic)
    if {event.risk, event.previous_risk} - {None, NO_RISK}:
        what = f"{what} {_changed(event.previous_risk, event.risk).upper()}".strip()
    notes = [
        *(["edited"] if event.reason == "edit" else []),
        *([] if event.first_of_story else ["copy"]),
        *([] if event.kind in ("news", KIND_OF_TOPIC.get(event.topic)) else [event.kind]),
        *(f"watch {name}" for name in watched_names(event)),
    ]
    source = f" ({event.source})" if event.source else ""
    noted = f" [{', '.join(notes)}]" if notes else ""
    when = event.tagged_at.astimezone()
    day = "" if when.date() == datetime.now(UTC).astimezone().date() else f"{when:%F} "
    what = what and f"{what:<19}  "
    show(f"{day}{when:%T}  {answer:<17}  {what}{event.title}{source}{noted}  id={event.id}")


def _changed(before: str | None, now: str | None) -> str:
    return f"{before} -> {now}" if before and now and before != now else now or ""
