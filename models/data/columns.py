"""Tell which of a file's columns is which."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

# For each field, the names that its column usually has, the likeliest first.
Vocabulary = Mapping[str, tuple[str | re.Pattern[str], ...]]

# "Story Title" and "Headline (English)", but not "Subtitle", or the title of something else.
_QUALIFIED_TITLE = re.compile(
    r"(?!sub|source|feed|site|section|publi|job|author|has|is)"
    r"([a-z]{1,12}(title|headline)|(title|headline)(text|en|english|original|clean|cleaned))"
)
WEAK_TITLES = ("subject", "text", "sentence", "news", "tweet", "message")

ARTICLE_COLUMNS: Vocabulary = {
    "id": ("id", "articleid", "newsid", "guid"),
    "title": (
        "title", "headline", "headlines", "titles", "heading", "headlinetext", "newstitle",
        "articletitle", "newsheadline", _QUALIFIED_TITLE, *WEAK_TITLES,
    ),
    "summary": ("summary", "description", "abstract", "synopsis", "snippet", "excerpt", "desc"),
    "body": (
        "body", "fulltext", "articletext", "articlebody", "storytext", "storybody",
        "content", "article", "text",
    ),
    "url": ("url", "link", "articleurl", "href"),
    "source": ("source", "publisher", "publication", "outlet", "sourcename"),
    "published": (
        "published", "publishedat", "publisheddate", "publishedon", "publishdate", "pubdate",
        "publicationdate", "datepublished", "date", "datetime", "timestamp",
    ),
    "label": ("label", "labels", "class", "category", "target", "tag", "accept"),
    "topic": ("topic",),
    "risk": ("risk", "risklevel"),
    "answer": ("answer",),  # Prodigy's: accept, reject or ignore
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
        matches = (
            name
            for each in usual
            for name in ([each] if isinstance(each, str) else filter(each.fullmatch, free))
            if name in free
        )
        if field not in told and (found := next(matches, None)):
            columns[field] = free.pop(found)
    return columns
