"""Tell which of a file's columns is which."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

# For each field, the names that its column usually has, the likeliest first.
Vocabulary = Mapping[str, tuple[str, ...]]

ARTICLE_COLUMNS: Vocabulary = {
    "id": ("id", "articleid", "newsid", "guid"),
    "title": (
        "title", "headline", "headlines", "heading", "headlinetext", "newstitle", "articletitle",
        "newsheadline", "subject", "text", "sentence", "news", "tweet", "message",
    ),
    "summary": ("summary", "description", "abstract", "synopsis", "snippet", "excerpt", "desc"),
    "body": ("body", "content", "article", "fulltext", "articletext", "articlebody", "text"),
    "url": ("url", "link", "articleurl", "href"),
    "source": ("source", "publisher", "publication", "outlet", "sourcename"),
    "published": (
        "published", "publishedat", "publisheddate", "publishedon", "publishdate", "pubdate",
        "publicationdate", "datepublished", "date", "datetime", "timestamp",
    ),
    "label": ("label", "class", "category", "topic", "target", "tag", "labels"),
    "sampled": ("sampled",),
    "log_key": ("logkey",),
}  # fmt: skip


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def match_columns(
    names: Iterable[str], vocabulary: Vocabulary, told: Mapping[str, str]
) -> dict[str, str]:
    """Map each field to its column. `told` overrides the usual names; a column serves once."""
    free: dict[str, str] = {}
    for name in names:
        free.setdefault(plain(name), name)
    columns = {field: free.pop(plain(name)) for field, name in told.items() if plain(name) in free}
    for field, usual in vocabulary.items():
        if field not in told and (found := next((name for name in usual if name in free), None)):
            columns[field] = free.pop(found)
    return columns
