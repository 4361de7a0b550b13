"""Sends one destination what its outbox holds: a lone alert at once, and a burst as one message."""

import logging
import time
from collections import deque
from collections.abc import Sequence

import msgspec

from bankwire import BankwireError
from worker.notify.alerts import Alert
from worker.notify.destinations import Destination
from worker.notify.messages import Message, of_alerts
from worker.store.outbox import DestinationState, Outbox

# Alerts are gathered until none has come for a while, which is longer once they are a burst.
_QUIET_SECONDS, _BURST_QUIET_SECONDS, _LONGEST_GATHER_SECONDS = 0.4, 1.5, 45
_BURST, _MOST_A_MINUTE = 4, 20
_LONGEST_RETRY_SECONDS = 30
_LOOK_SECONDS, _IDLE_SECONDS = 0.1, 1

_log = logging.getLogger("bankwire.notifier")
_decode = msgspec.json.Decoder(Alert | Message).decode


class Sender:
    def __init__(self, outbox: Outbox, rule: str, destination: Destination) -> None:
        self._outbox, self._rule, self._destination = outbox, rule, destination
        self.state = DestinationState(destination.name)
        self._unrecorded: bytes | None = None  # sent, but Redis has yet to be told
        self._first_at = self._latest_at = self._retry_seconds = 0.0
        self._sent_at = deque[float](maxlen=_MOST_A_MINUTE)

    def record(self) -> None:
        if self._unrecorded:
            self._outbox.mark_sent(self._destination.key, self._unrecorded)
            self._unrecorded = None

    def step(self) -> float:
        """Send what is ready. Returns how long to wait before the next step."""
        additions = self._outbox.additions
        pending = self._outbox.read(self._outbox.cursor(self._destination.key))
        if self._is_gathering(len(pending)):
            return _LOOK_SECONDS
        if not pending:
            self.state.error = None
            self._outbox.wait(additions, _IDLE_SECONDS)
            return 0
        items = [_decode(data) for _, data in pending]
        alerts = [each for each in items if isinstance(each, Alert)]  # a rule has only one kind
        try:
            if isinstance(items[0], Message):
                self._send(items[0])
            else:
                self._send(of_alerts(self._rule, _latest(alerts)))
        except BankwireError as error:
            if str(error) != self.state.error:
                _log.warning("Can't send %s, and will keep trying: %s", self.state.name, error)
            self.state.error = str(error)
            self._retry_seconds = min(_LONGEST_RETRY_SECONDS, max(1, 1.5 * self._retry_seconds))
            return self._retry_seconds
        self._unrecorded = pending[max(len(alerts), 1) - 1][0]
        self.state.waiting = 0
        self.record()
        return 0

    def _is_gathering(self, count: int) -> bool:
        now = time.monotonic()
        if count > self.state.waiting:
            self._first_at, self._latest_at = self._first_at if self.state.waiting else now, now
        self.state.waiting = count
        if not count or now - self._first_at > _LONGEST_GATHER_SECONDS:
            return False
        if len(self._sent_at) == _MOST_A_MINUTE and now - self._sent_at[0] < 60:
            return True
        return now - self._latest_at < (_BURST_QUIET_SECONDS if count >= _BURST else _QUIET_SECONDS)

    def _send(self, message: Message) -> None:
        self._destination.send(message)
        if self.state.error:
            _log.info("Sending %s works again", self.state.name)
        self.state.error, self.state.sent_at, self._retry_seconds = None, int(time.time()), 0
        self._sent_at.append(time.monotonic())


def _latest(alerts: Sequence[Alert]) -> list[Alert]:
    """Keep only each article's latest alert.

    A withdrawal stays though its alert is left out, as a try that seemed to fail may have arrived.
    """
    return list({alert.event.id: alert for alert in alerts}.values())
