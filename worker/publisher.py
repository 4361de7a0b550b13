"""Publishing a batch of events and acknowledging its entries, atomically."""

from collections.abc import Sequence
from datetime import timedelta
from itertools import chain
from typing import NamedTuple

import msgspec

from bankwire import WORKERS, Client, Event, Offer
from worker.entries import DeadLetter
from worker.lua import load_script
from worker.review import QUEUE_LIMIT

_encode = msgspec.json.Encoder().encode


class Tagged(NamedTuple):
    event: Event
    body: str
    offer: Offer | None


class Publisher:
    def __init__(self, client: Client, retention: timedelta) -> None:
        self._keys = keys = client.keys
        self._script = load_script(client.redis, "publish")
        self._fixed_keys = [
            *(keys.articles, keys.tagged, keys.published, keys.labelled, keys.queued),
            *(keys.dead, keys.review, keys.offers),
        ]
        seconds = int(retention.total_seconds())
        self._settings = [WORKERS, seconds, keys.event(""), keys.body(""), QUEUE_LIMIT]

    def finish(
        self, entry_ids: Sequence[bytes], tagged: Sequence[Tagged], dead: Sequence[DeadLetter]
    ) -> None:
        labels = {each.event.label for each in tagged}
        streams = {label: self._keys.tagged_as(label).encode() for label in labels}
        arguments = [*self._settings, len(entry_ids), *entry_ids, len(dead), *chain(*dead)]
        for event, body, offer in tagged:
            offered = _encode(offer) if offer else b""
            arguments += (event.id, streams[event.label], _encode(event), body, offered)
        self._script([*self._fixed_keys, *streams.values()], arguments)  # type: ignore[arg-type]
