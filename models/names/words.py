"""What kind of word each word is, as far as that tells a name from its namesakes."""

import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple

COMMON = Path(__file__).with_name("common.toml")


class Words(NamedTuple):
    """Sets of words in lower case. words.toml and common.toml say what each is."""

    ordinary: frozenset[str]
    known: frozenset[str]
    taken: frozenset[str]
    openings: frozenset[str]
    shared: frozenset[str]
    business: frozenset[str]
    follows: frozenset[str]
    company_news: frozenset[str]
    other_initials: frozenset[str]
    name_parts: frozenset[str]
    not_a_name: frozenset[str]
    abbreviations: dict[str, list[str]]

    def is_common(self, word: str) -> bool:
        return word in self.ordinary or word in self.known


@cache
def words() -> Words:
    files = (COMMON, Path(__file__).with_name("words.toml"))
    lists = tomllib.loads("\n".join(file.read_text(encoding="utf-8") for file in files))
    short = {first: rest for first, *rest in map(str.split, lists.pop("abbreviations"))}
    return Words(
        **{name: frozenset(own.split()) for name, own in lists.items()}, abbreviations=short
    )
