"""Sums up an article in a sketch of 256 bytes: its rare words, names, figures, source and time."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from models.arrays import Bytes, Ints
from models.compiled import kernel
from models.stories.lexicon import (
    BASIS_POINTS,
    FIRM,
    IN_TITLE,
    IS_LENDER,
    MAX_WEIGHT,
    NAME,
    PERCENT,
    PERIOD,
    PLAIN,
    RUPEES,
    SLOTS,
    Lexicon,
    lender_term,
)
from models.text import Text
from models.text.phrases import Found
from models.text.tokens import (
    BREAK,
    CAPITAL,
    FIGURE,
    GLUED,
    NO_SCRIPT,
    Tokens,
    figure,
    stem,
    tokenize,
)

FORMAT = 3
"""Raise it when a sketch's layout or hashes change, so that stored ones are left unread."""

LEAD_CHARACTERS = 300
MAX_TERMS, MAX_FIGURES, KEYS = 32, 8, 8

SKETCH = np.dtype(
    [
        ("signs", "<i8"),
        ("minute", "<i4"),
        ("first", "<i4"),  # how many articles back its story began
        ("terms", "<u4", MAX_TERMS),  # in order of hash
        ("values", "<f4", MAX_FIGURES),
        ("steps", "<f4", MAX_FIGURES),
        ("keys", "<u4", KEYS),  # what it is filed under: its whole title, then its rarest terms
        ("source", "<u4"),
        ("term_count", "<i2"),
        ("figure_count", "<i2"),
        ("units", "u1", MAX_FIGURES),
    ]
)
Sketches = NDArray[np.void]
Sketch = Any  # one record, as a kernel sees it

_VERY_RARE = 14
_MIX = np.uint64(0x9E3779B97F4A7C15)


def opening_tokens(texts: Sequence[Text]) -> Tokens:
    """The tokens of each text's title, and then of its lead."""
    strings: list[str] = []
    for text in texts:
        strings += (text.title, (text.summary or text.body)[:LEAD_CHARACTERS])
    return tokenize(strings)


class Sketcher:
    def __init__(self, lenders: Path | None = None) -> None:
        self.lexicon = Lexicon(lenders)

    def sketch(
        self,
        tokens: Tokens,
        seconds: Sequence[float],
        sources: Sequence[str],
        banks: Sequence[Sequence[str]],
    ) -> Sketches:
        """Sketch each article from its title and lead, its Unix time, its source and its `banks`.

        The model decides which lenders an article names. Another, like Axis in "Axis of evil" or
        SBI in "SBI Mutual Fund", is just a name.
        """
        sketches = np.zeros(len(seconds), SKETCH)
        sketches["minute"] = np.array(seconds) // 60
        sketches["source"] = [crc32(source.encode()) for source in sources]
        named = [row << 32 | lender_term(name) for row, names in enumerate(banks) for name in names]
        lenders = np.array([*sorted(named), len(banks) << 32])  # the last ends every search
        found = self.lexicon.phrases.find(tokens)
        _sketch(sketches, tokens, found, lenders, self.lexicon.meanings, self.lexicon.rarity)
        return sketches


@kernel
def _add_term(sketch: Sketch, term: Any) -> None:
    terms, count = sketch.terms, sketch.term_count
    place = 0
    for at in range(count):
        place += terms[at] >> 8 < term >> 8
    if place < count and terms[place] >> 8 == term >> 8:
        terms[place] |= term & NAME
    elif count < MAX_TERMS:
        for at in range(count, place, -1):
            terms[at] = terms[at - 1]
        terms[place] = term
        sketch.term_count = count + 1


@kernel
def _add_keys(sketch: Sketch) -> None:
    """Choose the rarest terms, those of the title before the lead's."""
    below = 1 << 62
    for key in range(1, KEYS):
        best = 0
        for at in range(sketch.term_count):
            term: Any = np.int64(sketch.terms[at])
            rank = ((term & MAX_WEIGHT) + (6 if term & IN_TITLE else 0)) << 32 | term >> 8
            best = rank if best < rank < below else best
        sketch.keys[key], below = best & 0xFFFFFFFF, best


@kernel
def _add_figure(sketch: Sketch, value: float, step: float, unit: int, following: Any) -> None:
    """`unit` is what the word before the figure gave it, with IN_TITLE."""
    scale, in_title, unit = 1.0, unit & IN_TITLE, unit & ~IN_TITLE
    if following.scale and unit != PERIOD:
        scale, unit = following.scale, unit or RUPEES
    elif following.unit == BASIS_POINTS:
        scale, unit = 0.01, PERCENT
    elif following.unit > PERIOD and unit == PLAIN:
        unit = following.unit
    at = sketch.figure_count
    if at < MAX_FIGURES:
        sketch.values[at], sketch.steps[at] = value * scale, step * scale
        sketch.units[at] = unit | in_title
        sketch.figure_count = at + 1


@kernel
def _sketch(
    sketches: Sketches,
    tokens: Tokens,
    found: Found,
    lenders: Ints,
    meanings: NDArray[np.void],
    rarity: Bytes,
) -> None:
    starts, words, _, marks, scripts, offsets, letters, _ = tokens
    # The meaning of the longest phrase at each token, and where that ends.
    longest, ends = np.zeros(len(marks), np.int32), np.arange(1, len(marks) + 1)
    for match, first in enumerate(found.first):
        longest[first], ends[first] = found.phrases[match], found.after[match]

    for string in range(len(starts) - 1):
        sketch, in_title = sketches[string // 2], 0 if string % 2 else IN_TITLE
        at, end, unit, headline = starts[string], starts[string + 1], PLAIN, np.uint64(1)
        # Unless this is Title Case, a word with a capital is a name.
        lower_case = 0
        for token in range(at, end):
            is_lower = not marks[token] & (CAPITAL | FIGURE | GLUED)
            lower_case += is_lower and not meanings[longest[token]].is_empty
        while at < end:
            after, meaning = ends[at], meanings[longest[at]]
            is_last = after == end or marks[after] & BREAK
            term, lender = int(meaning.term), string // 2 << 32 | meaning.term
            if term & IS_LENDER and lenders[np.searchsorted(lenders, lender)] != lender:
                term &= ~IS_LENDER
            if in_title:
                sketch.signs = sketch.signs | meaning.signs
            if term:
                _add_term(sketch, term | in_title)
            elif marks[at] & FIGURE and not longest[at]:
                value, step = figure(letters, offsets[at], offsets[after])
                following = meanings[0 if is_last else longest[after]]
                _add_figure(sketch, value, step, unit | in_title, following)
            elif not meaning.is_empty:
                may_be_name = lower_case > 1 or meaning.signs & FIRM != 0
                for token in range(at, after):
                    word = words[token]
                    entry: Any = np.int64(rarity[word & np.uint64(SLOTS - 1)]) or MAX_WEIGHT | NAME
                    if not entry & NAME and scripts[token] != NO_SCRIPT:
                        word = stem(letters, offsets[token], offsets[token + 1])
                    is_name = (may_be_name and not marks[token] & BREAK) or entry >= _VERY_RARE
                    if marks[token] & CAPITAL and is_name:
                        entry |= NAME
                    hashed = np.int64(word * _MIX >> np.uint64(40))
                    _add_term(sketch, hashed << 8 | entry | in_title)
            for token in range(at, after):
                headline = (headline + (headline >> np.uint64(29)) + words[token]) * _MIX
            at, unit = after, PLAIN if is_last or meaning.unit > PERIOD else meaning.unit
        if in_title:
            sketch.keys[0] = headline >> np.uint64(32)
        else:
            _add_keys(sketch)
