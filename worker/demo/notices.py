"""The demo's alert and briefing, which are printed instead of being sent."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta

from worker.archive.places import INDIA
from worker.notify.destinations import Destination
from worker.notify.messages import Message
from worker.notify.rules import AlertRule, BriefingRule, Rule

_ALL_ARRIVED = timedelta(seconds=30)


class _Terminal:
    def __init__(self, rule: Rule, afterwards: Callable[[], None]) -> None:
        self.name, self.key = f"{rule}, to the terminal", "terminal"
        self._afterwards = afterwards

    def send(self, message: Message) -> None:
        lines = [f"The demo's {self.name}", "", *message.text.splitlines()]
        with suppress(OSError):  # a closed pipe
            print("".join(f"\n  | {line}" for line in lines), end="\n\n", flush=True)
        self._afterwards()


def demo_rules(afterwards: Callable[[], None]) -> list[tuple[Rule, list[Destination]]]:
    """The demo's rules. `afterwards` is called each time that one has printed a message."""
    at = (datetime.now(INDIA) + _ALL_ARRIVED).time().replace(microsecond=0)
    rules = (
        AlertRule(name="serious news", to="", risk="serious"),
        BriefingRule(name="morning", to="", at=at),
    )
    return [(rule, [_Terminal(rule, afterwards)]) for rule in rules]
