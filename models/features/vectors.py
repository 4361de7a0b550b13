"""Turn the words and phrases of articles into hashed TF-IDF rows.

A phrase is known by its tags alone, so what is learned of one lender or country holds for all.
A story's place says whether it names India, somewhere abroad, both or neither.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.arrays import Floats, Ints, Ints32
from models.compiled import inlined, kernel, prefetch
from models.names.matcher import Matches
from models.text.tokens import GAP, NO_SCRIPT, SLASH, Tokens

_BITS = 19
DIMENSIONS = 1 << _BITS

# The strings of one text, in order. The URL comes without its last part.
TITLE, SUMMARY, BODY, URL, FIELD_COUNT = range(5)

# How many words of each part become features.
_FIELD_WORDS, _BODY_WORDS, _URL_WORDS, _PHRASE_WORDS = 600, 150, 40, 100
HEADLINE_WORDS = 30  # a longer title is really a whole text
_LEAD_WORDS = 40  # a body's opening stands in for a missing summary
_SECTION_WORDS = 4  # a longer part of a URL's path is a headline, not a section
_PAIRED_TAGS = 8
_ROW_ROOM = 1 << 13  # more features than these limits allow in a row

# A kind of feature is a salt for the hash and a weight, chosen on held-out news.
_WORD, _PAIR, _TITLE_WORD, _TITLE_WORD_PLACE = (0, 1.0), (1, 0.5), (2, 0.7), (3, 0.7)
_PHRASE, _FIRST_PHRASE, _PHRASE_AFTER_PAUSE = (4, 2.0), (5, 2.5), (6, 2.5)
_WORD_THEN_PHRASE, _PHRASE_THEN_WORD, _PHRASE_PAIR = (7, 0.8), (8, 0.8), (9, 1.0)
_TAG_PLACE, _TAG_PAIR, _SECTION, _SECTION_PLACE = (10, 2.0), (11, 1.0), (12, 1.5), (13, 1.0)
_SUMMARY_WEIGHT, _BODY_WEIGHT = 0.65, 0.35

# A row's features as they are found, repeats included.
Draft = NDArray[Any]
_DRAFT = np.dtype([("column", np.uint32), ("weight", np.float32)])
Key = int | np.integer[Any]


class Features(NamedTuple):
    """A batch of sparse rows in CSR form. Rows have unit length, and no index twice."""

    indptr: Ints
    indices: Ints32
    values: Floats


@kernel
def vectorize(
    tokens: Tokens, matches: Matches, india: int, abroad: int, idf: Floats
) -> tuple[Ints, Ints32, Floats]:
    """A row for each text. `india` and `abroad` are the tags that place a story."""
    starts = tokens.starts
    rows = (len(starts) - 1) // FIELD_COUNT
    room = min(5 * len(tokens.words) + 5 * len(matches.tags) + 128 * rows, _ROW_ROOM * rows)
    indptr = np.zeros(rows + 1, np.int64)
    indices, values = np.empty(room, np.int32), np.empty(room, np.float32)
    draft, seen = np.empty(_ROW_ROOM, _DRAFT), np.full(_ROW_ROOM, -1, np.int32)
    for row in range(rows):
        title = row * FIELD_COUNT
        lead = title + (SUMMARY if starts[title + SUMMARY] < starts[title + BODY] else BODY)
        title_end = min(starts[title + 1], starts[title] + _FIELD_WORDS)
        lead_words = _FIELD_WORDS if lead == title + SUMMARY else _LEAD_WORDS
        lead_end = min(starts[lead + 1], starts[lead] + lead_words)
        title_tags = _tags(matches, title, title_end)
        tags = title_tags | _tags(matches, lead, lead_end)
        place = (tags & india != 0) + 2 * (tags & abroad != 0)
        title_place = (title_tags & india != 0) + 2 * (title_tags & abroad != 0)

        n = _add_words(draft, 0, tokens, starts[title], title_end, 1.0)
        n = _add_words(draft, n, tokens, starts[lead], lead_end, _SUMMARY_WEIGHT)
        # In a whole text sent as a title, most listed phrases are incidental.
        focus = min(1.0, HEADLINE_WORDS / max(1, title_end - starts[title])) ** 2
        n = _add_phrases(draft, n, tokens, matches, title, title_end, focus)
        n = _add_phrases(draft, n, tokens, matches, lead, lead_end, _SUMMARY_WEIGHT)
        n = _add_tags(draft, n, tags, title_tags, place, focus)
        for at in range(starts[title], min(title_end, starts[title] + HEADLINE_WORDS)):
            n = _add(draft, n, _TITLE_WORD, tokens.prefixes[at], 0, 1.0)
            n = _add(draft, n, _TITLE_WORD_PLACE, tokens.prefixes[at], place, 1.0)
        body = starts[title + BODY]
        for at in range(max(body, lead_end), min(starts[title + URL], body + _BODY_WORDS)):
            n = _add(draft, n, _WORD, tokens.words[at], 0, _BODY_WEIGHT)
        if n:
            n = _add(draft, n, _TAG_PLACE, 0, 4 * place + title_place, 1.0)
            n = _add_sections(draft, n, tokens, title + URL, place & 1)
        indptr[row + 1] = _finish(draft, n, seen, idf, indices, values, indptr[row])
    return indptr, indices[: indptr[rows]], values[: indptr[rows]]


@inlined
def headline_column(prefix: Key) -> int:
    """The feature that a word has for being in a headline."""
    return _column(_TITLE_WORD[0], prefix, 0)


@inlined
def _column(salt: int, one: Key, two: Key) -> int:
    mixed = (np.uint64(one) + np.uint64(salt * 0x123456789AB)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(32) ^ np.uint64(two)) * np.uint64(0xBF58476D1CE4E5B9)
    return np.int64(mixed >> np.uint64(64 - _BITS))  # type: ignore[return-value]


@inlined
def _add(draft: Draft, n: int, kind: tuple[int, float], one: Key, two: Key, weight: float) -> int:
    draft[np.uint64(n)]["column"] = _column(kind[0], one, two)
    draft[np.uint64(n)]["weight"] = weight * kind[1]
    return n + 1


@inlined
def _tags(matches: Matches, string: int, end: int) -> int:
    tags = 0
    for match in range(matches.starts[string], matches.starts[string + 1]):
        if matches.first[match] < end:
            tags |= matches.tags[match]
    return tags


@inlined
def _add_words(draft: Draft, n: int, tokens: Tokens, start: int, end: int, weight: float) -> int:
    words, prefixes = tokens.words[start:end], tokens.prefixes[start:end]
    for at in range(len(words)):
        n = _add(draft, n, _WORD, words[at], 0, weight)
        # A short word is its own prefix. Taking it back is quicker than a branch.
        n = _add(draft, n, _WORD, prefixes[at], 0, weight) - (prefixes[at] == words[at])
        if at:
            n = _add(draft, n, _PAIR, words[at - 1], words[at], weight)
    return n


@inlined
def _add_phrases(
    draft: Draft, n: int, tokens: Tokens, matches: Matches, string: int, end: int, weight: float
) -> int:
    """Tell a lender that leads a headline from one that is quoted, or signs a tip after a colon."""
    start, in_title = tokens.starts[string], string % FIELD_COUNT == TITLE
    for match in range(matches.starts[string], matches.starts[string + 1]):
        at, after, tags = matches.first[match], matches.after[match], matches.tags[match]
        if at >= min(end, start + _PHRASE_WORDS):
            break
        n = _add(draft, n, _PHRASE, tags, in_title, weight)
        if match == matches.starts[string]:
            n = _add(draft, n, _FIRST_PHRASE, tags, in_title + 2 * (at == start), weight)
        elif in_title:
            n = _add(draft, n, _PHRASE_PAIR, matches.tags[match - 1], tags, weight)
        if tokens.marks[at] & GAP:
            setting = in_title + 2 * (after == end) + 4 * (tokens.marks[at] & GAP)
            n = _add(draft, n, _PHRASE_AFTER_PAUSE, tags, setting, weight)
        if at > start:
            n = _add(draft, n, _WORD_THEN_PHRASE, tags, tokens.words[at - 1], weight)
        if after < end:
            n = _add(draft, n, _PHRASE_THEN_WORD, tags, tokens.prefixes[after], weight)
    return n


@inlined
def _add_tags(draft: Draft, n: int, tags: int, title_tags: int, place: int, weight: float) -> int:
    """Each tag with the story's place, such as a bank abroad; and the title's tags in pairs."""
    paired = count = 0
    while tags:
        tag = tags & -tags
        tags ^= tag
        n = _add(draft, n, _TAG_PLACE, tag, place, weight)
        if tag & title_tags and count < _PAIRED_TAGS:
            others = paired
            while others:
                n = _add(draft, n, _TAG_PAIR, tag, others & -others, weight)
                others &= others - 1
            paired, count = paired | tag, count + 1
    return n


@inlined
def _add_sections(draft: Draft, n: int, tokens: Tokens, url: int, in_india: int) -> int:
    part = tokens.starts[url]
    last = min(tokens.starts[url + 1], part + _URL_WORDS)
    for end in range(part + 1, last + 1):
        if end == last or tokens.marks[end] & GAP == SLASH:
            for at in range(part, end if end - part <= _SECTION_WORDS else part):
                if tokens.scripts[at] != NO_SCRIPT:
                    n = _add(draft, n, _SECTION, tokens.prefixes[at], 0, 1.0)
                    n = _add(draft, n, _SECTION_PLACE, tokens.prefixes[at], in_india, 1.0)
            part = end
    return n


@inlined
def _finish(
    draft: Draft, n: int, seen: Ints32, idf: Floats, indices: Ints32, values: Floats, begin: int
) -> int:
    """Append the draft as a row: repeats count as their square root, times IDF, at unit length.

    `seen` is a hash table of places in `indices`. Those before `begin` are stale, so count as free.
    """
    end = begin
    for at in range(n):
        column, square = draft[at]["column"], draft[at]["weight"] ** 2
        slot = np.uint64(column % _ROW_ROOM)
        while seen[slot] >= begin and indices[np.uint64(seen[slot])] != column:
            slot = np.uint64((slot + np.uint64(1)) % np.uint64(_ROW_ROOM))
        if seen[slot] >= begin:
            values[np.uint64(seen[slot])] += square
        else:
            seen[slot], indices[np.uint64(end)], values[np.uint64(end)] = end, column, square
            end += 1
            prefetch(idf.ctypes.data + column * idf.itemsize)
    columns, row, total = indices[begin:end], values[begin:end], np.float32(0)
    for at in range(len(row)):
        row[at] *= idf[np.uint32(columns[at])] ** 2
        total += row[at]
    for at in range(len(row)):
        row[at] = np.sqrt(row[at] / total)
    return end
