# ruff: noqa: N803
# mypy: ignore-errors
"""Turn the words and phrases of articles into hashed TF-IDF rows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.compiled import inlined, kernel
from models.features.phrases import Matches
from models.features.tokens import NO_SCRIPT, SLASH, Tokens

BITS = 19
DIMENSIONS = 1 << BITS

TITLE, SUMMARY, BODY, URL, SOURCE = range(5)
_FIELDS = 5
_FIELD_WORDS = 600  # words of a title or summary that become features
_BODY_WORDS = 200
_LEAD_WORDS = 35  # a body's opening stands in for a missing summary
_URL_WORDS = 40
_SECTION_WORDS = 4  # a longer part of a path is a headline, not a section

# The kinds of feature. Each is hashed with its own salt and has its own weight.
(
    _WORD, _PAIR, _STEM, _TITLE_WORD, _OPENING, _SECTION, _SECTION_PLACE,
    _TAG, _TAG_PLACE, _TAG_ORDER, _TAG_BEFORE, _TAG_AFTER, _TAG_PAIR, _SUM, _BODY, _PLACE_WORD
) = range(16)  # fmt: skip
WEIGHTS = np.array([1, 0.6, 1, 0.7, 0.7, 1, 1, 2, 2, 2, 0.8, 0.8, 1, 0.8, 0.3, 0], np.float32)


class Features(NamedTuple):
    """A batch of sparse rows in CSR form. Rows have unit length, and no index twice."""

    indptr: NDArray[np.int64]
    indices: NDArray[np.int32]
    values: NDArray[np.float32]

    def take(self, rows: NDArray[np.int64]) -> "Features":
        """The batch made of these rows, in this order."""
        lengths = np.diff(self.indptr)[rows]
        indptr = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)
        places = np.repeat(self.indptr[rows] - indptr[:-1], lengths) + np.arange(indptr[-1])
        return Features(indptr, self.indices[places], self.values[places])


def vectorize(
    tokens: Tokens, matches: Matches, india: int, abroad: int, idf: NDArray[np.float32]
) -> Features:
    """One row for each five strings. `india` and `abroad` are the tags that place a story."""
    return Features(*_vectorize(tokens, matches, india, abroad, idf, WEIGHTS))


@inlined
def _index(kind: int, one: int | np.integer, two: int | np.integer) -> np.uint64:
    mixed = (np.uint64(one) + np.uint64(kind) * np.uint64(0xD6E8FEB86659FD93)) * np.uint64(
        0x9E3779B97F4A7C15
    )
    mixed = (mixed ^ mixed >> np.uint64(32) ^ np.uint64(two)) * np.uint64(0xBF58476D1CE4E5B9)
    return mixed >> np.uint64(64 - BITS)


@inlined
def _put(
    raw: NDArray[np.uint32],
    mass: NDArray[np.float32],
    count: int,
    kind: int,
    one: int | np.integer,
    two: int | np.integer,
    weight: float,
) -> int:
    raw[np.uint64(count)], mass[np.uint64(count)] = _index(kind, one, two), weight
    return count + 1


@kernel
def _vectorize(tokens, matches, india, abroad, idf, W):
    starts, words, stems, gaps, scripts = tokens
    match_starts, first, after, tags, _ = matches
    rows = (len(starts) - 1) // _FIELDS
    indptr = np.zeros(rows + 1, np.int64)
    room = 5 * len(words) + 40 * len(first) + 8 * rows
    indices, values = np.empty(room, np.int32), np.empty(room, np.float32)
    raw, mass = np.empty(60000, np.uint32), np.empty(60000, np.float32)
    seen = np.full(1 << 14, -1, np.int32)
    present = np.empty(64, np.int64)
    total = 0
    for row in range(rows):
        base = row * _FIELDS
        n = 0
        no_summary = starts[base + SUMMARY] == starts[base + BODY]
        lead_end = starts[base + BODY] + (_LEAD_WORDS if no_summary else 0)
        title_tags = all_tags = 0
        for m in range(match_starts[base], match_starts[base + URL]):
            if first[m] >= lead_end:
                break
            all_tags |= tags[m]
            if m < match_starts[base + SUMMARY]:
                title_tags |= tags[m]
        place = (all_tags & india != 0) + 2 * (all_tags & abroad != 0)
        title_place = (title_tags & india != 0) + 2 * (title_tags & abroad != 0)
        for field in range(URL):
            start = starts[base + field]
            end = min(
                starts[base + field + 1], start + (_BODY_WORDS if field == BODY else _FIELD_WORDS)
            )
            for at in range(start, end):
                w = np.float32(1) if field == TITLE else W[_SUM] if at < lead_end else W[_BODY]
                n = _put(raw, mass, n, _WORD, words[at], 0, w * W[_WORD])
                if stems[at] != words[at] and W[_STEM] > 0:
                    n = _put(raw, mass, n, _WORD, stems[at], 0, w * W[_STEM])
                if at > start and at < lead_end:
                    n = _put(raw, mass, n, _PAIR, words[at - 1], words[at], w * W[_PAIR])
                if W[_PLACE_WORD] > 0 and at < lead_end:
                    n = _put(raw, mass, n, _PLACE_WORD, stems[at], place, w * W[_PLACE_WORD])
                if field == TITLE and at < start + 30:
                    n = _put(raw, mass, n, _TITLE_WORD, stems[at], 0, W[_TITLE_WORD])
                    if at < start + 3:
                        n = _put(raw, mass, n, _OPENING, words[at], 0, W[_OPENING])
            previous = 0
            for m in range(match_starts[base + field], match_starts[base + field + 1]):
                at = first[m]
                if at >= end or at >= lead_end:
                    break
                w = np.float32(1) if field == TITLE else W[_SUM]
                zone = min(field, 1)
                rest = tags[m]
                while rest:
                    tag = rest & -rest
                    rest ^= tag
                    n = _put(raw, mass, n, _TAG, tag, zone, w * W[_TAG])
                    if m == match_starts[base + field]:
                        n = _put(
                            raw,
                            mass,
                            n,
                            _TAG_ORDER,
                            tag,
                            zone * 2 + (at == start),
                            w * W[_TAG_ORDER],
                        )
                    if gaps[at]:
                        n = _put(
                            raw,
                            mass,
                            n,
                            _TAG_ORDER,
                            tag,
                            8 + gaps[at] * 4 + zone * 2 + (after[m] == end),
                            w * W[_TAG_ORDER],
                        )
                if at > start:
                    n = _put(raw, mass, n, _TAG_BEFORE, tags[m], words[at - 1], w * W[_TAG_BEFORE])
                if after[m] < end:
                    n = _put(raw, mass, n, _TAG_AFTER, tags[m], stems[after[m]], w * W[_TAG_AFTER])
                if previous and field == TITLE:
                    n = _put(raw, mass, n, _TAG_PAIR, previous, tags[m], w * W[_TAG_PAIR])
                previous = tags[m]
        k = 0
        rest = all_tags
        while rest:
            tag = rest & -rest
            rest ^= tag
            n = _put(raw, mass, n, _TAG_PLACE, tag, place, W[_TAG_PLACE])
            if tag & title_tags:
                for j in range(min(k, 8)):
                    n = _put(raw, mass, n, _TAG_PAIR, tag, ~present[j], W[_TAG_PAIR])
                present[k] = tag
                k += 1
        if n:
            n = _put(raw, mass, n, _TAG_PLACE, 0, place * 4 + title_place, W[_TAG_PLACE])
        start = starts[base + URL]
        end = min(starts[base + SOURCE], start + _URL_WORDS)
        part = start
        for at in range(start + 1, end):
            if gaps[at] == SLASH:
                if at - part <= _SECTION_WORDS:
                    for j in range(part, at):
                        if scripts[j] != NO_SCRIPT:
                            n = _put(raw, mass, n, _SECTION, stems[j], 0, W[_SECTION])
                            n = _put(
                                raw, mass, n, _SECTION_PLACE, stems[j], place & 1, W[_SECTION_PLACE]
                            )
                part = at
        begin = total
        for j in range(n):
            if mass[j] == 0:
                continue
            index = raw[j]
            slot = index & (len(seen) - 1)
            while seen[slot] >= begin and indices[seen[slot]] != index:
                slot = slot + 1 & (len(seen) - 1)
            if seen[slot] >= begin:
                values[seen[slot]] += mass[j] * mass[j]
            else:
                seen[slot], indices[total], values[total] = total, index, mass[j] * mass[j]
                total += 1
        square = np.float32(0)
        for j in range(begin, total):
            values[j] = np.sqrt(values[j]) * idf[np.uint32(indices[j])]
            square += values[j] * values[j]
        scale = np.float32(1) / np.sqrt(square)
        for j in range(begin, total):
            values[j] *= scale
        indptr[row + 1] = total
    return indptr, indices[:total], values[:total]
