"""Finds the lenders and the watched companies that texts name."""

import gc
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, repeat
from operator import attrgetter
from pathlib import Path

import numpy as np
from msgspec import Struct

from models.features.reader import packaged_word_lists
from models.names import forms
from models.names.directory import BY_FORM, NOBODY, Directory
from models.names.lenders import PACKAGED, read_lenders
from models.names.matcher import Matcher
from models.names.neighbours import Neighbours
from models.names.phrases import LENDER, REGULATOR
from models.names.spellings import key_of
from models.names.watchlist import Watched, read_watchlist
from models.text import Text
from models.text.phrases import Phrases
from models.text.tokens import BREAK, Tokens, tokenize

_FIELDS = ("title", "summary", "body")
_FOREIGN = "Global"
_strings_of = attrgetter(*_FIELDS)

Mention = tuple[int, int, int, int]
"""A string's number, where in it a name starts and ends, and the name's owner."""


class Company(Struct, omit_defaults=True, gc=False):
    name: str
    text: str  # the words that matched first
    in_title: bool
    symbol: str | None = None
    isin: str | None = None
    watchlist_id: str | None = None


class Names(Struct, gc=False):
    """What one text names, each in order of appearance."""

    companies: list[Company]
    banks: list[str]
    watchlist: list[str]


_NO_NAMES = Names([], [], [])  # most texts name no one, and share this


class Companies:
    """`lenders` extends the packaged list of lenders. `watchlist` is a file, or its rows."""

    def __init__(
        self, lenders: Path | None = None, watchlist: Path | Sequence[Watched] | None = None
    ) -> None:
        # A long list makes millions of lasting objects, and collecting among them doubles the time.
        gc.disable()
        try:
            watched = read_watchlist(watchlist) if isinstance(watchlist, Path) else watchlist or []
            self.directory = directory = Directory(read_lenders(PACKAGED, lenders), watched)
        finally:
            gc.enable()
        self._owners = np.array(directory.owners)
        # A form such as "Co-operative Bank" can't be its own proof that a story is set in India.
        lists, own = packaged_word_lists(), {key_of(each.text) for each in forms.PHRASES}
        lists["india.banking"] = [e for e in lists["india.banking"] if key_of(e) not in own]
        self._matcher = matcher = Matcher(
            directory.phrases, lists, for_model=False, punctuation=BREAK
        )
        lending = ("topic.bank", "topic.lending", "india.banking")
        self._neighbours = Neighbours(
            lending=LENDER | REGULATOR | matcher.tags_of(*lending),
            india=matcher.india,
            by_name=REGULATOR | matcher.tags_of("india.name"),
            foreign=matcher.tags_of("abroad.company"),
        )
        excluded = [
            (phrase, owner)
            for owner, entry in enumerate(directory.entries)
            for phrase in (entry.watched.excluded if entry.watched else ())
        ]
        self._excluded = Phrases.of_tokens(tokenize([phrase for phrase, _ in excluded]))
        self._excluders = [owner for _, owner in excluded]
        spelled = directory.spellings_of(set(self._excluders))
        self._holds_name = [
            any(f" {key_of(each.text)} " in f" {key_of(phrase)} " for each in spelled[owner])
            for phrase, owner in excluded
        ]

    def find(self, texts: Sequence[Text], classes: Sequence[str] = ()) -> list[Names]:
        """If a text's class is Global, a name with namesakes counts only where India is named."""
        is_foreign = np.zeros(len(texts), np.bool_)
        is_foreign[: len(classes)] = [each == _FOREIGN for each in classes]
        strings = list(chain.from_iterable(map(_strings_of, texts)))
        tokens = tokenize(strings)
        matches, named = self._matcher.find(tokens, len(_FIELDS), len(_FIELDS))
        owners, needs = self._owners[named.phrases], self._matcher.needs[named.phrases]
        allowed = self._neighbours.allow(tokens, matches, named, needs, is_foreign)
        kept = allowed & (owners != NOBODY)
        own = named.matches[kept]
        starts, ends = (
            tokens.places[matches.first[own], 0],
            tokens.places[matches.after[own] - 1, 1],
        )
        columns = (named.strings[kept], starts, ends, owners[kept])
        found: list[Mention] = list(zip(*(each.tolist() for each in columns), strict=True))
        if self._excluders:
            found = self._without_excluded(found, tokens)

        results: dict[int, Names] = defaultdict(lambda: Names([], [], []))
        seen = set()
        for string, start, end, owner in found:
            row, text = string // len(_FIELDS), strings[string]
            if owner == BY_FORM:
                if (begin := forms.name_start(text, start, end)) is not None:
                    _add_lender(results[row], _words(text, begin, end), string)
            elif (row, owner) not in seen:
                seen.add((row, owner))
                self._add(results[row], owner, _words(text, start, end), string)
        return list(map(results.get, range(len(texts)), repeat(_NO_NAMES)))

    def _add(self, names: Names, owner: int, text: str, string: int) -> None:
        entry = self.directory.entries[owner]
        company = Company(entry.name, text, not string % len(_FIELDS), entry.symbol, entry.isin)
        is_known = entry.is_lender and entry.name in names.banks
        if entry.is_lender and not is_known:
            names.banks.append(entry.name)
        if not entry.watched:
            names.companies += [] if is_known else [company]
        elif entry.watched.id not in names.watchlist:
            names.watchlist.append(entry.watched.id)
            # A watched lender is found twice, first from the list of lenders.
            for each in names.companies if is_known else ():
                if each.name == entry.name and not each.watchlist_id:
                    each.watchlist_id = entry.watched.id
                    return
            company.watchlist_id = entry.watched.id
            names.companies.append(company)

    def _without_excluded(self, found: list[Mention], tokens: Tokens) -> list[Mention]:
        """A phrase that holds the name cancels that mention. Any other cancels the whole text."""
        strings, first, after, phrases = self._excluded.find(tokens)
        mentions = defaultdict(list)
        for each in found:
            mentions[each[0] // len(_FIELDS), each[3]].append(each)
        starts, ends = tokens.places[first, 0].tolist(), tokens.places[after - 1, 1].tolist()
        cancelled = set()
        for string, start, end, phrase in zip(strings.tolist(), starts, ends, phrases, strict=True):
            own = mentions[string // len(_FIELDS), self._excluders[phrase]]
            inside = [
                each for each in own if each[0] == string and each[1] < end and start < each[2]
            ]
            cancelled.update(inside if self._holds_name[phrase] else own)
        return [each for each in found if each not in cancelled]


def _words(text: str, start: int, end: int) -> str:
    """The words of a match, without a final 's."""
    return text[start : end - 2 if text.endswith(("'s", "’s"), start, end) else end]


def _add_lender(names: Names, text: str, string: int) -> None:
    """Add a lender that is known by its form, unless this is a longer or shorter name of one."""
    name = " ".join((text.title() if text.isupper() else text).split())
    if not any(forms.is_same(name, each) for each in names.banks):
        names.banks.append(name)
        names.companies.append(Company(name, text, not string % len(_FIELDS)))
