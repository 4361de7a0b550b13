"""Reading all that Redis knows of one article."""

from dataclasses import dataclass
from typing import Any

import msgspec

from bankwire import Article, Client, Event, Offer
from worker import label_log
from worker.audit import Audit
from worker.label_log import History

Command = tuple[str | bytes | float, ...]


@dataclass
class Case:
    article: Article
    tagged: Event | None
    offer: Offer | None
    history: History

    @property
    def revision(self) -> int:
        return self.history.entries[-1].revision if self.history.entries else 1

    @property
    def audit(self) -> Audit | None:
        truth, offer = self.history.label, self.offer
        if not (truth and self.tagged and offer and offer.reason == "audit"):
            return None
        live = self.tagged.label
        return Audit(self.article.id, offer.probability, offer.frozen_label, live, truth)


def read_case(client: Client, article_id: str) -> Case | None:
    history = label_log.read_history(client, article_id)
    if history.entries:
        last = history.entries[-1]
        return Case(last.article, last.tagged, last.offer, history)
    if not (tagged := client.event(article_id)):
        return None
    body: Any = client.redis.get(client.keys.body(article_id)) or b""
    data: Any = client.redis.hget(client.keys.offers, article_id)
    text = (tagged.title, tagged.summary, body.decode(), tagged.url, tagged.source)
    offer = msgspec.json.decode(data, type=Offer) if data else None
    return Case(Article(*text, tagged.published, article_id), tagged, offer, history)
