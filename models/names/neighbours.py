"""Checks the words around a name, to tell a company from its namesakes and from longer names."""

import numpy as np

from models.arrays import Bytes, Flags, Ints
from models.compiled import inlined, kernel
from models.names.matcher import Matches, Named
from models.names.phrases import IN_CAPITALS, IN_INDIA, LENDER, MAYBE_LENDER, NOT_ABROAD, REGULATOR
from models.names.spellings import (
    ALONE,
    AS_A_COMPANY,
    AS_A_COMPANY_IN_TITLE_CASE,
    BESIDE_LENDING,
    BESIDE_REGULATOR,
    IN_COMPANY_NEWS,
)
from models.names.words import words
from models.text.tokens import BREAK, CAPITAL, FIGURE, GAP, UPPER, Tokens, tokenize

_ORDINARY, _BUSINESS, _FOLLOWS, _COMPANY_NEWS, _AND, _RUNS_ON = (1 << bit for bit in range(6))
_SLOTS = 1 << 21
_NEAR = 25  # words on each side
_LONG_WORD = 4  # letters; even Title Case leaves shorter words in lower case


class Neighbours:
    """The arguments are tags: of lending, of India by any sign and by name, and of firms abroad."""

    def __init__(self, *, lending: int, india: int, by_name: int, foreign: int) -> None:
        self._tags = (lending, india, by_name, foreign)
        self._kinds, known = np.zeros(_SLOTS, np.uint8), words()
        for kind, own in (
            (_ORDINARY, known.ordinary),
            (_BUSINESS, known.business),
            (_FOLLOWS, known.follows),
            (_COMPANY_NEWS, known.company_news),
            (_AND, ["and", "or", "among"]),
        ):
            self._kinds[tokenize([" ".join(own)]).words % _SLOTS] |= kind

    def allow(
        self, tokens: Tokens, matches: Matches, named: Named, needs: Ints, is_foreign: Flags
    ) -> Flags:
        """Which names have what they need. `is_foreign` has a flag for each text."""
        return _allow(tokens, matches, named, needs, self._kinds, is_foreign, *self._tags)


@inlined
def _kind(kinds: Bytes, tokens: Tokens, at: int) -> int:
    return int(kinds[tokens.words[at] & np.uint64(_SLOTS - 1)])


@inlined
def _is_in_longer_name(
    tokens: Tokens,
    kinds: Bytes,
    at: int,
    after: int,
    start: int,
    following: int,
    needs: int,
    capitals_tell: bool,
) -> bool:
    """Whether the words beside a name make it part of another. In Title Case, fewer do."""
    marks, is_one_word = tokens.marks, after == at + 1
    if following and marks[after] & CAPITAL:
        if following & _BUSINESS and (capitals_tell or is_one_word):
            return True
        is_surname = not (following & (_ORDINARY | _FOLLOWS) or marks[after] & UPPER)
        if needs & ALONE and is_one_word and is_surname:
            return True
    if not needs & ALONE or at == start or marks[at] & (GAP | BREAK):
        return False
    before, size = marks[at - 1], tokens.offsets[at] - tokens.offsets[at - 1]
    is_owner = tokens.places[at - 1, 1] - tokens.places[at - 1, 0] == size + 2  # India's
    is_word = _kind(kinds, tokens, at - 1) & _ORDINARY and (before & BREAK or not capitals_tell)
    return bool(before & CAPITAL and not (is_word or is_owner))


@kernel
def _allow(
    tokens: Tokens,
    matches: Matches,
    named: Named,
    all_needs: Ints,
    kinds: Bytes,
    is_foreign: Flags,
    lending: int,
    india: int,
    by_name: int,
    foreign: int,
) -> Flags:
    marks, allowed = tokens.marks, np.ones(len(all_needs), np.bool_)
    fields, row, setting = (len(tokens.starts) - 1) // max(1, len(is_foreign)), -1, 0
    for number, needs in enumerate(all_needs):
        string, match = named.strings[number], named.matches[number]
        start, end = tokens.starts[string], tokens.starts[string + 1]
        at, after, tags = matches.first[match], matches.after[match], matches.tags[match]
        if row != string // fields:
            row, setting = string // fields, 0
            for each in range(matches.starts[row * fields], matches.starts[(row + 1) * fields]):
                setting |= matches.tags[each]
        # Somewhere in the world, any one word or set of initials is also someone else's.
        has_namesakes = needs & (NOT_ABROAD | IN_INDIA) or (tags & LENDER and after == at + 1)
        # Where India is named too, "Kotak" is a fund or a broker, and a foreign bank is at home.
        is_ruled_out = needs & (IN_INDIA | BESIDE_LENDING) or not setting & by_name
        if is_foreign[row] and has_namesakes and is_ruled_out:
            allowed[number] = False
            continue
        if tags & LENDER and needs < ALONE:
            continue

        # The kinds of the words nearby, and how many are in lower case, or not in capitals.
        near = lower = plain = 0
        for each in range(max(start, at - _NEAR), min(end, after + _NEAR)):
            near |= _kind(kinds, tokens, each)
            is_long = tokens.offsets[each + 1] - tokens.offsets[each] >= _LONG_WORD
            lower += is_long and not marks[each] & (CAPITAL | FIGURE)
            plain += is_long and not marks[each] & (UPPER | FIGURE)
        runs_on = after < end and not marks[after] & (GAP | BREAK)
        following = _kind(kinds, tokens, after) | _RUNS_ON if runs_on else 0
        is_listed = near & _COMPANY_NEWS and (not runs_on or following & _AND)
        is_company = bool(following & _FOLLOWS or is_listed)

        is_longer = _is_in_longer_name(tokens, kinds, at, after, start, following, needs, lower > 0)
        allowed[number] = not (
            (is_longer and plain and not tags & LENDER)
            or (needs & IN_CAPITALS and not (plain or is_company))
            or (needs & IN_COMPANY_NEWS and not (near & _COMPANY_NEWS or is_company))
            or (needs & AS_A_COMPANY and not is_company)
            or (needs & AS_A_COMPANY_IN_TITLE_CASE and not (lower or is_company))
            or (
                needs & BESIDE_LENDING
                and not (setting & lending or (is_company and not needs & IN_INDIA))
            )
            or (needs & BESIDE_REGULATOR and not setting & REGULATOR)
            or (tags & foreign and not tags & MAYBE_LENDER and not setting & india)
        )
    return allowed
