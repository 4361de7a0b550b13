"""Finds every listed phrase among tokens, in time that doesn't grow with the list."""

from collections.abc import Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from models.arrays import Bytes, Flags, Hashes, Ints, Ints32
from models.compiled import inlined, kernel
from models.text.tokens import BREAK, Tokens

_NONE = -1


class Found(NamedTuple):
    """Matches by string, then by first token, the shortest first."""

    strings: Ints
    first: Ints  # the position of the phrase's first token
    after: Ints  # and the position after its last
    phrases: Ints  # its position in the list


class Phrases:
    """A list of phrases. Phrase i is `words[ends[i]:ends[i + 1]]`, as `runs` would give it."""

    def __init__(self, words: Hashes, ends: Ints) -> None:
        size = 1 << (3 * len(words) + 1).bit_length()
        # An open-addressed table of phrases and their beginnings. Equal phrases are chained.
        self._table = (
            np.zeros(size, np.uint64),
            np.full(size, _NONE, np.int32),
            np.full(len(ends) - 1, _NONE, np.int32),
        )
        _fill(*self._table, ends, words)
        self._may_begin = np.zeros(size, np.bool_)
        self._may_begin[words[ends[:-1][np.diff(ends) > 0]] % size] = True

    @classmethod
    def of_runs(cls, phrases: Sequence[Sequence[int]]) -> "Phrases":
        ends = np.cumsum([0, *map(len, phrases)])
        return cls(np.fromiter(chain.from_iterable(phrases), np.uint64), ends)

    @classmethod
    def of_tokens(cls, tokens: Tokens, punctuation: int = BREAK) -> "Phrases":
        """A phrase for each string."""
        return cls(_mixed(tokens, punctuation), tokens.starts)

    def find(self, tokens: Tokens, punctuation: int = BREAK) -> Found:
        """A match has the marks in `punctuation` between its words just where its phrase does."""
        starts, words, marks = tokens.starts, tokens.words, tokens.marks
        return Found(*_find(*self._table, self._may_begin, starts, words, marks, punctuation))


def runs(tokens: Tokens, punctuation: int = BREAK) -> list[tuple[int, ...]]:
    """Each string as a phrase: its words' hashes, with any `punctuation` between them mixed in."""
    mixed = _mixed(tokens, punctuation).tolist()
    return [tuple(mixed[start:end]) for start, end in pairwise(tokens.starts.tolist())]


def _mixed(tokens: Tokens, punctuation: int) -> Hashes:
    between = tokens.marks & punctuation
    between[tokens.starts[tokens.starts < len(between)]] = 0
    return np.asarray(tokens.words ^ between)


@inlined
def _step(keys: Hashes, key: np.uint64, word: np.uint64) -> tuple[np.uint64, np.uint64]:
    """The key of a phrase that is one word longer, and its slot."""
    key = ((key >> np.uint64(7)) + key + word) * np.uint64(0x9E3779B97F4A7C15) | np.uint64(1)
    last = np.uint64(len(keys) - 1)
    slot = key >> np.uint64(36) & last
    while keys[slot] != 0 and keys[slot] != key:
        slot = slot + np.uint64(1) & last
    return key, slot


@kernel
def _fill(keys: Hashes, heads: Ints32, equals: Ints32, ends: Ints, words: Hashes) -> None:
    for phrase in range(len(equals) - 1, -1, -1):
        key = np.uint64(0)
        for at in range(ends[phrase], ends[phrase + 1]):
            key, slot = _step(keys, key, words[at])
            keys[slot] = key
            if at + 1 == ends[phrase + 1]:
                equals[phrase], heads[slot] = heads[slot], phrase


@kernel
def _find(
    keys: Hashes,
    heads: Ints32,
    equals: Ints32,
    may_begin: Flags,
    starts: Ints,
    words: Hashes,
    marks: Bytes,
    punctuation: int,
) -> tuple[Ints, ...]:
    # Most words begin no phrase, and are quickest to rule out in a loop with no branches.
    firsts, room = np.empty(len(words), np.uint32), 0
    for at, word in enumerate(words):
        firsts[np.uint64(room)] = at
        room += may_begin[word & np.uint64(len(may_begin) - 1)]
    firsts = firsts[:room]
    while True:
        found, count, string = np.empty((4, room), np.int64), 0, 0
        for first in firsts:
            while starts[string + 1] <= first:
                string += 1
            key = np.uint64(0)
            for last in range(np.int64(first), starts[string + 1]):
                between = marks[last] & punctuation if last > first else 0
                key, slot = _step(keys, key, words[last] ^ np.uint64(between))
                if keys[slot] == 0:
                    break
                phrase = heads[slot]
                while phrase != _NONE:
                    if count < room:
                        found[0, count], found[1, count] = string, first
                        found[2, count], found[3, count] = last + 1, phrase
                    count, phrase = count + 1, equals[phrase]
        if count <= room:
            return found[0][:count], found[1][:count], found[2][:count], found[3][:count]
        room = count
