"""Sums up an article in a sketch: its words, companies, figures, topic, source and time."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Protocol
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from models.arrays import Bytes, Ints, Ints32
from models.compiled import inlined, kernel
from models.names.companies import Company
from models.stories.lexicon import (
    BASIS_POINTS,
    FILING,
    IN_TITLE,
    MAX_WEIGHT,
    NAME,
    OF_COMPANY,
    PERCENT,
    PERIOD,
    PLAIN,
    RUPEES,
    SLOTS,
    Lexicon,
)
from models.stories.titles import read_title
from models.text import Text, lead_of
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
from models.topics import Answered

FORMAT = 4
"""Raise it when a sketch's layout or hashes change, so that stored ones are made again."""

MAX_TERMS, MAX_FIGURES, MAX_COMPANIES, KEYS = 32, 8, 4, 12
_RUN_WORDS = 8

SKETCH = np.dtype(
    [
        ("story", "<i8"),  # a hash of its story's id, which each index makes for itself
        ("signs", "<i8"),
        ("runs", "<i8", _RUN_WORDS),  # a bit for each run of four letters in the title
        ("minute", "<i4"),
        ("began", "<i4"),  # the minute of its story's first article
        ("place", "<i4"),  # how many articles its story had before it
        ("source", "<u4"),
        ("label", "<u4"),
        ("topic", "<u4"),
        ("topic_probability", "<f4"),
        ("risk_probability", "<f4"),
        ("companies", "<u4", MAX_COMPANIES),  # a hash of each name, with IN_TITLE
        ("terms", "<u4", MAX_TERMS),  # in order of hash
        ("values", "<f4", MAX_FIGURES),
        ("steps", "<f4", MAX_FIGURES),
        ("keys", "<u4", KEYS),  # what it is filed under: see `_add_keys`
        ("term_count", "<i2"),
        ("figure_count", "<i2"),
        ("company_count", "<i4"),
        ("units", "u1", MAX_FIGURES),
    ]
)
Sketches = NDArray[np.void]
Sketch = Any  # one record, as a kernel sees it

_COMPANIES, _TITLE, _LEAD, _PARTS = range(4)  # the strings of an article, and how many
_VERY_RARE = 14
_MIX = np.uint64(0x9E3779B97F4A7C15)


class Answers(Answered, Protocol):
    """A prediction or an event."""

    @property
    def label(self) -> str: ...
    @property
    def risk_probability(self) -> float | None: ...


@lru_cache(4096)
def hashed(name: str | None) -> int:
    return crc32((name or "").casefold().encode(errors="replace"))


class Sketcher:
    def __init__(self) -> None:
        self.lexicon = Lexicon()

    def sketch(
        self,
        texts: Sequence[Text],
        seconds: Sequence[float],
        answers: Sequence[Answers],
        companies: Sequence[Sequence[Company]],
    ) -> Sketches:
        """Sketch each article from its title and lead, its Unix time and what was found in it."""
        sketches = np.zeros(len(texts), SKETCH)
        sketches["began"] = sketches["minute"] = np.array(seconds) // 60
        sketches["source"] = [hashed(text.source) for text in texts]
        sketches["label"] = [hashed(each.label) for each in answers]
        sketches["topic"] = [hashed(each.topic) for each in answers]
        sketches["topic_probability"] = [each.topic_probability or 0 for each in answers]
        sketches["risk_probability"] = [each.risk_probability or 0 for each in answers]
        strings: list[str] = []
        named: list[int] = []
        filings: list[int] = []
        for row, (text, found) in enumerate(zip(texts, companies, strict=True)):
            (title, filer), lead = read_title(text.title, text.source, found), lead_of(text)
            if filer:
                filings.append(row)
                found = found if filer in found else [filer, *found]
            names = ""
            for each in found[:MAX_COMPANIES]:
                if each.in_title or each.text in lead:
                    named.append(row << 32 | hashed(each.name) & ~0xFF | IN_TITLE * each.in_title)
                    names += f"{each.text}; "
            strings += (names, title, lead)
        sketches["signs"][filings] = FILING
        tokens, lexicon = tokenize(strings), self.lexicon
        phrases = lexicon.phrases.find(tokens)
        _sketch(
            sketches, tokens, phrases, np.array(named, np.int64), lexicon.meanings, lexicon.rarity
        )
        return sketches


@inlined
def _add_term(sketch: Sketch, term: Any) -> bool:
    """Add a term, if there is room. True if it is a word of a company's name."""
    terms, count = sketch.terms, sketch.term_count
    place = 0
    for at in range(count):
        place += terms[at] >> 8 < term >> 8
    if place < count and terms[place] >> 8 == term >> 8:
        terms[place] |= term & NAME
        return bool(terms[place] & OF_COMPANY)
    if count < MAX_TERMS:
        for at in range(count, place, -1):
            terms[at] = terms[at - 1]
        terms[place] = term
        sketch.term_count = count + 1
    return False


@inlined
def _add_runs(sketch: Sketch, letters: Ints32, first: int, end: int, run: int) -> int:
    """Add a word's runs of four letters. `run` holds the latest four, and is returned."""
    for at in range(first, end + 1):
        run = (run << 8 ^ (letters[at] if at < end else 0)) & 0xFFFFFFFF
        bit = (run * 0x2545F491 >> 23) % (64 * _RUN_WORDS)
        sketch.runs[bit >> 6] |= 1 << (bit & 63)
    return run


@inlined
def _add_keys(sketch: Sketch) -> None:
    """After the whole title come the first company with the topic, each alone, and rare terms."""
    company = sketch.companies[0] >> 8
    sketch.keys[1], sketch.keys[2] = company ^ sketch.topic, company
    below = 1 << 62
    for key in range(3, KEYS):
        best = 0
        for at in range(sketch.term_count):
            term: Any = np.int64(sketch.terms[at])
            rank = ((term & MAX_WEIGHT) + (6 if term & IN_TITLE else 0)) << 32 | term >> 8
            best = rank if best < rank < below else best
        sketch.keys[key], below = best & 0xFFFFFFFF, best


@inlined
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
    named: Ints,
    meanings: NDArray[np.void],
    rarity: Bytes,
) -> None:
    starts, words, _, marks, scripts, offsets, letters, places = tokens
    # The meaning of the longest phrase at each token, and where that ends.
    longest, ends = np.zeros(len(marks), np.int32), np.arange(1, len(marks) + 1)
    for match, first in enumerate(found.first):
        longest[first], ends[first] = found.phrases[match], found.after[match]

    for company in named:
        sketch = sketches[company >> 32]
        sketch.companies[sketch.company_count] = company & 0xFFFFFFFF
        sketch.company_count += 1

    headline, has_words = np.uint64(1), False
    for string in range(len(starts) - 1):
        sketch, part = sketches[string // _PARTS], string % _PARTS
        at, end, unit, run = starts[string], starts[string + 1], PLAIN, 0
        # Where a title has only a name, as many filings do, the lead says what happened.
        is_title = part == _TITLE or (part == _LEAD and not has_words)
        bits = IN_TITLE if is_title else OF_COMPANY if part == _COMPANIES else 0
        if part == _TITLE:  # a filer's name has been cut off
            filer = sketch.companies[0] if sketch.signs & FILING else 0
            headline, has_words = np.uint64(1 + filer), False
        # Unless this is Title Case, a word with a capital is a name.
        lower_case = 0
        for token in range(at, end):
            is_lower = not marks[token] & (CAPITAL | FIGURE | GLUED)
            lower_case += is_lower and not meanings[longest[token]].is_empty
        while at < end:
            after, meaning = ends[at], meanings[longest[at]]
            is_last = after == end or marks[after] & BREAK
            if is_title:
                sketch.signs = sketch.signs | meaning.signs
            is_company = False
            if meaning.term:
                is_company = _add_term(sketch, meaning.term | bits)
            elif marks[at] & FIGURE and not longest[at] and part != _COMPANIES:
                # FY2025-26, FY2026 and FY26 are one year.
                if unit == PERIOD and not is_last and marks[after] & FIGURE:
                    is_range = (
                        places[after, 0] == places[at, 1] + 1 and offsets[after] > offsets[at] + 1
                    )
                    after += is_range
                    is_last = after == end or marks[after] & BREAK
                value, step = figure(letters, offsets[after - 1], offsets[after])
                value = value % 100 if unit == PERIOD else value
                following = meanings[0 if is_last else longest[after]]
                _add_figure(sketch, value, step, unit | bits, following)
            elif not meaning.is_empty:
                for token in range(at, after):
                    word = words[token]
                    entry: Any = np.int64(rarity[word & np.uint64(SLOTS - 1)]) or MAX_WEIGHT | NAME
                    if not entry & NAME and scripts[token] != NO_SCRIPT:
                        word = stem(letters, offsets[token], offsets[token + 1])
                    is_name = (lower_case > 1 and not marks[token] & BREAK) or entry >= _VERY_RARE
                    if marks[token] & CAPITAL and is_name:
                        entry |= NAME
                    entry |= np.int64(word * _MIX >> np.uint64(40)) << 8
                    is_company = _add_term(sketch, entry | bits)
            for token in range(at, after if is_title else at):
                headline = (headline + (headline >> np.uint64(29)) + words[token]) * _MIX
                if not (is_company or meaning.is_empty):
                    run = _add_runs(sketch, letters, offsets[token], offsets[token + 1], run)
                    has_words = True
            at, unit = after, PLAIN if is_last or meaning.unit > PERIOD else meaning.unit
        if part == _LEAD:
            sketch.keys[0] = headline >> np.uint64(32)
            _add_keys(sketch)
