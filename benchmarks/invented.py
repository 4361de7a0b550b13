"""Invented articles in any number, made by mixing the demo's words."""

from datetime import UTC, datetime
from pathlib import Path
from random import Random

import worker.demo
from bankwire import Article

_LINES = Path(worker.demo.__file__).with_name("articles.txt").read_text().splitlines()[1:]
_STORIES = [line.split(" | ") for line in _LINES]
_SYLLABLES = [a + b for a in "bdghjklmnprstv" for b in ("a", "an", "e", "i", "ir", "o", "u")]


def invented(number: int, published: datetime | None = None, body_words: int = 0) -> Article:
    chance = Random(number)
    section, title, summary = chance.choice(_STORIES)
    name, place = ("".join(chance.choices(_SYLLABLES, k=3)).title() for _ in range(2))
    body = []
    while len(body) < body_words:
        body += chance.choice(_STORIES)[2].split()
    return Article(
        f"{name}: {title}",
        f"{summary} {place} put the figure at {chance.randrange(10_000)}.",
        " ".join(body),
        f"https://news.example/{section}/story-{number}",
        "Invented Ledger",
        published or datetime.now(UTC).replace(microsecond=0),
        id=str(number),
    )
