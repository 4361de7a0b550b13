"""`explain`, asked of the live model and about any class."""

from collections.abc import Sequence

from msgspec.structs import replace

from bankwire import Article
from models.ensemble import Floats
from models.explaining import Evidence, explain
from models.features import Features
from models.model import Model, Verdict
from models.online.live import LiveModel
from models.text import Item, Text

# Explaining takes time in the square of the length, and a key press waits for it.
_TITLE_CHARACTERS, _LEAD_CHARACTERS = 250, 450


class _Asked(Model):
    """The offline model with the labels' corrections added, and with its answer set."""

    def __init__(self, live: LiveModel, label: str) -> None:
        vars(self).update(vars(live.model))
        self._live, self._label = live, label

    def scores(self, features: Features) -> Floats:
        return super().scores(features) + self._live.corrections(features)

    def classify(self, texts: Sequence[Text]) -> list[Verdict]:
        return [replace(verdict, label=self._label) for verdict in super().classify(texts)]


def evidence_for(live: LiveModel, article: Article, label: str) -> list[Evidence]:
    """What each word of the headline and the lead does for `label`."""
    summary = article.summary[:_LEAD_CHARACTERS]
    body = "" if summary else article.body[:_LEAD_CHARACTERS]
    lead = Item(article.title[:_TITLE_CHARACTERS], summary, body, article.url)
    return explain(_Asked(live, label), lead).words
