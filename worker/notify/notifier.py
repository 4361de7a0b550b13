"""Puts a rule's parts together as steps for the daemon to repeat, each in its own thread."""

from collections.abc import Callable, Sequence
from functools import partial

from msgspec.structs import replace

from bankwire import BankwireError, Client
from worker.notify.alerts import Alerts
from worker.notify.briefings import Briefings
from worker.notify.destinations import Destination
from worker.notify.rules import BriefingRule, Rule
from worker.notify.sending import Sender
from worker.settings import Settings
from worker.store.outbox import BEAT_SECONDS, Outbox
from worker.tagging.edited_file import latest_of

_STANDBY_SECONDS = 0.5

Step = Callable[[], float]
"""Does some work, and returns how many seconds to wait before the next."""


class Notifier:
    """Serves one rule. Of several for the same rule, one works and the others stand by."""

    def __init__(
        self, client: Client, settings: Settings, rule: Rule, destinations: Sequence[Destination]
    ) -> None:
        rule.check_model(client)
        self._client, self._rule = client, rule
        self._outbox = outbox = Outbox(client, f"{rule.KIND}:{rule.name}")
        wanted = latest_of(settings.watchlist, partial(rule.filter, settings))
        self._source = (
            Briefings(client, outbox, wanted, rule, settings)
            if isinstance(rule, BriefingRule)
            else Alerts(client, outbox, wanted)
        )
        self._senders = [Sender(outbox, rule.name, each) for each in destinations]
        self._keys = [each.key for each in destinations]
        self._position, self._trouble = self._source.present(), ""
        outbox.open(self._position, self._keys)

    def steps(self) -> dict[str, Step]:
        sending = {
            f"Sending {each.state.name}": partial(self._send, each) for each in self._senders
        }
        return {f"The {self._rule}": self._add, **sending}

    @property
    def lease_step(self) -> tuple[str, Step]:
        return f"The lease on the {self._rule}", self._beat

    def close(self) -> None:
        """Let another notifier take over at once."""
        for sender in self._senders:
            sender.record()
        self._outbox.release()

    def _beat(self) -> float:
        trouble = self._trouble
        try:
            self._rule.check_model(self._client)  # another may have been activated
        except BankwireError as error:
            trouble = str(error)
        states = [sender.state for sender in self._senders]
        self._outbox.beat([replace(each, error=each.error or trouble or None) for each in states])
        return BEAT_SECONDS

    def _add(self) -> float:
        if not self._outbox.is_held():
            return _STANDBY_SECONDS
        if (position := self._outbox.position()) is None:  # Redis has lost its data
            self._outbox.open(self._position, self._keys)
            return 0
        self._position = position
        try:
            pause, self._trouble = self._source.step(position), ""
        except (BankwireError, OSError) as error:
            self._trouble = str(error)
            raise
        return pause

    def _send(self, sender: Sender) -> float:
        sender.record()
        return sender.step() if self._outbox.is_held() else _STANDBY_SECONDS
