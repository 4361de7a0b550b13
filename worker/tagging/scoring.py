"""Reads a batch of entries, and works out all that can be said of each without its story."""

import logging
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import NamedTuple

from msgspec import Struct

from bankwire import Article, Event, InvalidMessageError
from models.model import Prediction
from models.names.companies import Companies, Names
from models.stories.firsts import Audience, audience
from models.stories.kinds import Kinds, kinds_of
from models.stories.sketches import Sketcher, Sketches
from models.text import Item
from worker.labels.learning import Learned
from worker.settings import Settings
from worker.store.dead_letters import Refused
from worker.store.entries import decode
from worker.store.inbox import Batch
from worker.tagging.edited_file import EditedFile, latest_of

_BACKFILL_AGE = timedelta(days=3)

_log = logging.getLogger("bankwire.worker")


class ScoredArticle(Struct, gc=False):
    """One entry's article, with the answers about it."""

    entry_id: bytes
    article: Article
    key: str
    prediction: Prediction
    frozen_label: str
    opinion: str
    kind: str
    names: Names
    model: str
    at: datetime

    @property
    def arrived(self) -> float:
        """When its entry was added, in Unix seconds. Those of one millisecond keep their order."""
        milliseconds, sequence = self.entry_id.split(b"-")
        return int(milliseconds) / 1e3 + min(int(sequence), 999) / 1e6

    @property
    def audience(self) -> Audience:
        answers = self.prediction
        return audience(answers.label, self.kind, answers.risk, *self.names.watchlist)

    def event(self, article_id: str, story: str, is_first: bool, revision: int = 1) -> Event:
        article, prediction = self.article, self.prediction
        return Event(
            event="tagged",
            id=article_id,
            revision=revision,
            label=prediction.label,
            decided_by="model",
            probabilities=prediction.probabilities,
            needs_review=prediction.needs_review,
            second_opinion=prediction.second_opinion,
            model=self.model,
            banks=self.names.banks,
            watchlist=self.names.watchlist,
            companies=self.names.companies,  # type: ignore[arg-type]
            story=story,
            first_of_story=is_first,
            kind=self.kind,  # type: ignore[arg-type]
            backfill=article.published is not None and self.at - article.published > _BACKFILL_AGE,
            title=article.title,
            summary=article.summary,
            url=article.url,
            source=article.source,
            published=article.published,
            date_only=article.date_only,
            tagged_at=self.at,
            topic=prediction.topic,
            topic_probability=prediction.topic_probability,
            risk=prediction.risk,  # type: ignore[arg-type]
            risk_probability=prediction.risk_probability,
        )


class ScoredBatch(NamedTuple):
    rows: list[ScoredArticle]
    sketches: Sketches
    stream: str = ""

    def select(self, numbers: Sequence[int]) -> "ScoredBatch":
        rows = [self.rows[each] for each in numbers]
        return self._replace(rows=rows, sketches=self.sketches.take(numbers))


class Scorer:
    def __init__(self, settings: Settings) -> None:
        read = partial(Companies, settings.lenders, settings.watchlist)
        self._companies = latest_of(settings.watchlist, read)
        self._kinds = EditedFile(settings.kinds, Kinds) if settings.kinds else None
        self._fast = settings.fast
        self.sketcher = Sketcher()
        # Compile now, rather than while holding a batch.
        self._companies().find([])
        self._empty = ScoredBatch([], self.sketcher.sketch([], [], [], []))

    def score(self, batch: Batch, learned: Learned) -> tuple[ScoredBatch, list[Refused]]:
        """Score the entries that can be, and say why the others can't."""
        fields, articles, refused = dict(batch.entries), {}, []
        for entry_id, raw in fields.items():
            try:
                articles[entry_id] = Article.from_fields(decode(raw))
            except InvalidMessageError as error:
                refused.append(Refused(entry_id, raw, str(error)))
            except Exception as error:
                refused.append(Refused(entry_id, raw, f"reading failed: {error!r}"))
        try:
            return self._score(articles, learned)._replace(stream=batch.stream), refused
        except Exception:
            _log.exception("Tagging failed on a batch, so each of its entries is tried alone")
        # A fault that one entry sets off must not stop the rest.
        for entry_id, article in list(articles.items()):
            try:
                self._score({entry_id: article}, learned)
            except Exception as error:
                refused.append(Refused(entry_id, fields[entry_id], f"tagging failed: {error!r}"))
                del articles[entry_id]
        return self._score(articles, learned)._replace(stream=batch.stream), refused

    def _score(self, by_entry: dict[bytes, Article], learned: Learned) -> ScoredBatch:
        # First, so that a faulty edit to either file is reported even while there is no news.
        rules = self._kinds.current() if self._kinds else None
        companies = self._companies()
        if not (articles := list(by_entry.values())):
            return self._empty
        version, now = learned.version, datetime.now(UTC).replace(microsecond=0)
        predictions, frozen = learned.live.predict(articles, fast=self._fast)
        kinds = kinds_of(articles, predictions, rules)
        named = companies.find(articles, [prediction.label for prediction in predictions])
        rows = [
            ScoredArticle(
                entry_id, article, article.key, answers, label, opinion, kind, names, version, now
            )
            for entry_id, article, answers, label, opinion, kind, names in zip(
                by_entry, articles, predictions, *frozen, kinds, named, strict=True
            )
        ]
        seconds = [(article.published or now).timestamp() for article in articles]
        found = [names.companies for names in named]
        return ScoredBatch(rows, self.sketcher.sketch(articles, seconds, predictions, found))

    def sketch_events(self, events: Sequence[Event]) -> Sketches:
        texts = [Item(each.title, each.summary, source=each.source) for each in events]
        seconds = [(each.published or each.tagged_at).timestamp() for each in events]
        named = self._companies().find(texts, [each.label for each in events])
        return self.sketcher.sketch(texts, seconds, events, [names.companies for names in named])
