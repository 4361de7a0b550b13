"""Split UTF-8 text into hashed words, so that case, accents and typography make no difference."""

import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.compiled import kernel

MAX_WORDS = 20_000  # in one field; the rest is not read
STEM_LETTERS = 5

# What stands between a word and the one before it.
SPACE, PAUSE, COLON, SLASH = 0, 1, 2, 3
# A script is a block of 128 code points, counted from 1. Numbers and signs have none.
NO_SCRIPT = 0
SCRIPTS = 128

# The kinds of character that are not letters. The first four are the gaps above.
_IGNORED, _APOSTROPHE, _DOT, _COMMA, _DIGIT, _RUPEE, _AMPERSAND = range(4, 11)
_SIGNS = "$%€£¥?"
_TABLE_END = 0x2200
_IDEOGRAPHS = 0x3040
_SEED, _PRIME = 0xCBF29CE484222325, 0x100000001B3  # FNV-1a


class Tokens(NamedTuple):
    """The words of many strings: those of string i are at starts[i]:starts[i + 1]."""

    starts: NDArray[np.int64]
    words: NDArray[np.uint64]
    stems: NDArray[np.uint64]
    gaps: NDArray[np.uint8]
    scripts: NDArray[np.uint8]


def tokenize(strings: Sequence[str]) -> Tokens:
    data = np.frombuffer("".join(strings).encode("utf-8", "surrogatepass"), np.uint8)
    lengths = np.fromiter(map(len, strings), np.int64, len(strings))
    return Tokens(*_tokenize(data, lengths, _character_table()))


def _hash(word: str) -> np.uint64:
    value = _SEED
    for letter in word:
        value = (value ^ ord(letter)) * _PRIME % 2**64
    return np.uint64(value)


_RS, _AND, _NUMBER = _hash("rs"), _hash("and"), _hash("0")


@cache
def _character_table() -> NDArray[np.int32]:
    """For each code point: its plain lower-case letter, its kind, or minus itself for a sign."""
    table = np.zeros(_TABLE_END, np.int32)
    for point in range(_TABLE_END):
        character = chr(point)
        category = unicodedata.category(character)
        if category == "Cf" or 0x300 <= point < 0x370:  # invisible marks, and loose accents
            table[point] = _IGNORED
        elif category == "Nd":
            table[point] = _DIGIT
        elif category[0] in "LM":
            plain = unicodedata.normalize("NFKD", character.casefold())[0]
            table[point] = ord(plain.lower()) if plain > "@" else SPACE
    kinds = {
        ";!()[]…": PAUSE, ":|—–": COLON, "/": SLASH, "'‘’`´ʼ′": _APOSTROPHE,
        ".": _DOT, ",": _COMMA, "₹₨": _RUPEE, "&": _AMPERSAND, "\u200b": SPACE,
    }  # fmt: skip
    for characters, kind in kinds.items():
        table[[ord(character) for character in characters]] = kind
    for sign in _SIGNS:
        table[ord(sign)] = -ord(sign)
    return table


@kernel
def _decode(data: NDArray[np.uint8], table: NDArray[np.int32]) -> NDArray[np.int32]:
    """Turn UTF-8 into one entry of the character table for each code point."""
    kinds = np.empty(len(data), np.int32)
    at = count = 0
    while at < len(data):
        point = np.int64(data[at])
        at += 1
        if point >= 0x80:
            extra = 1 if point < 0xE0 else 2 if point < 0xF0 else 3
            point &= 0x3F >> extra
            for _ in range(extra):
                point = point << 6 | np.int64(data[at]) & 0x3F
                at += 1
            if 0xFF01 <= point <= 0xFF5E:  # full-width ASCII
                point -= 0xFEE0
        if point < _TABLE_END:
            kinds[count] = table[np.uint64(point)]
        elif _IDEOGRAPHS <= point < 0xD800:  # written without spaces, so each is a word
            kinds[count] = -point
        else:
            kinds[count] = _IGNORED if point == 0xFEFF else SPACE
        count += 1
    return kinds[:count]


@kernel
def _read_word(kinds: NDArray[np.int32], at: int, end: int) -> tuple[int, np.uint64, np.uint64]:
    """Hash the word that begins at `at`. Returns where it ends, its hash and its stem's."""
    word = stem = np.uint64(_SEED)
    letters = since_dot = 0
    while at < end:
        kind = kinds[np.uint64(at)]
        if kind > _AMPERSAND:
            word = (word ^ np.uint64(kind)) * np.uint64(_PRIME)
            letters += 1
            since_dot += 1
            stem = word if letters <= STEM_LETTERS else stem
        elif kind == SPACE:
            break
        elif kind == _DOT and since_dot == 1:  # U.S. is US
            since_dot = 0
        elif kind == _APOSTROPHE and at + 1 < end and kinds[at + 1] > _AMPERSAND:
            if kinds[at + 1] == ord("s") and (at + 2 == end or kinds[at + 2] <= _AMPERSAND):
                return at + 2, word, stem  # India's is India
        elif kind != _IGNORED:
            break
        at += 1
    return at, word, stem


@kernel
def _tokenize(
    data: NDArray[np.uint8], lengths: NDArray[np.int64], table: NDArray[np.int32]
) -> tuple[
    NDArray[np.int64], NDArray[np.uint64], NDArray[np.uint64], NDArray[np.uint8], NDArray[np.uint8]
]:
    kinds = _decode(data, table)
    room = np.minimum(lengths, MAX_WORDS).sum()
    starts = np.zeros(len(lengths) + 1, np.int64)
    words, stems = np.empty(room, np.uint64), np.empty(room, np.uint64)
    gaps, scripts = np.empty(room, np.uint8), np.empty(room, np.uint8)
    count = end = 0
    for string, length in enumerate(lengths):
        at, end, gap = end, end + length, SPACE
        while at < end and count - starts[string] < MAX_WORDS:
            kind = kinds[np.uint64(at)]
            script = NO_SCRIPT
            if kind > _AMPERSAND:
                at, word, stem = _read_word(kinds, at, end)
                script = 1 + (kind >> 7)
            elif kind == _DIGIT:  # every number is the same word
                while at < end and (
                    kinds[at] == _DIGIT
                    or (_DOT <= kinds[at] <= _COMMA and at + 1 < end and kinds[at + 1] == _DIGIT)
                ):
                    at += 1
                word = stem = _NUMBER
            elif kind < 0 or kind >= _RUPEE:
                at += 1
                word = stem = _RS if kind == _RUPEE else _AND if kind > 0 else np.uint64(-kind)
                if kind > 0:
                    script = 1
                elif -kind >= _IDEOGRAPHS:
                    script = SCRIPTS - 1
            else:
                at += 1
                if _DOT <= kind <= _COMMA:
                    gap = max(gap, PAUSE)
                elif kind <= SLASH:
                    gap = max(gap, kind)
                continue
            words[count], stems[count], gaps[count], scripts[count] = word, stem, gap, script
            count += 1
            gap = SPACE
        starts[string + 1] = count
    return starts, words[:count], stems[:count], gaps[:count], scripts[:count]
