"""Articles to events."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from random import Random

from bankwire import Article, Event
from worker.learning import Learned
from worker.publisher import Tagged
from worker.review import offer_for

_BACKFILL_AGE = timedelta(days=3)


def tag(articles: Sequence[Article], learned: Learned, chance: Random) -> list[Tagged]:
    if not articles:
        return []
    version = learned.version
    verdicts, frozen_labels = learned.live.judge(articles)
    now = datetime.now(UTC).replace(microsecond=0)
    fresh_since = now - _BACKFILL_AGE
    tagged = []
    for article, verdict, frozen_label in zip(articles, verdicts, frozen_labels, strict=True):
        event = Event(
            event="tagged",
            id=article.id,
            revision=1,
            label=verdict.label,
            decided_by="model",
            probabilities=verdict.probabilities,
            needs_review=verdict.needs_review,
            model=version,
            banks=verdict.banks,
            watchlist=[],
            story=article.id,
            first_of_story=True,
            kind="news",
            backfill=article.published is not None and article.published < fresh_since,
            title=article.title,
            summary=article.summary,
            url=article.url,
            source=article.source,
            published=article.published,
            tagged_at=now,
        )
        tagged.append(Tagged(event, article.body, offer_for(event, frozen_label, chance)))
    return tagged
