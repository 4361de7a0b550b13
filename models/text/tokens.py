"""Splits text into words, figures and signs. Case, accents and typography make no difference.

Saved models and story sketches depend on every rule and hash here.
"""

import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.arrays import Bytes, Hashes, Ints, Ints32
from models.compiled import inlined, kernel

# A token's marks are bits. GAP holds the punctuation before it. BREAK is set if it opens a clause,
# BREAK_AFTER if punctuation then closes one, and GLUED if it touches the token before, as in "Q1".
# CAPITAL is set if it begins with one, and UPPER if it also ends with one: RBI, BoB, U.S.
GAP, BREAK, BREAK_AFTER, FIGURE, CAPITAL, GLUED, UPPER = 3, 4, 8, 16, 32, 64, 128
SPACE, PAUSE, COLON, SLASH = range(4)  # the gaps
# A script is a block of 128 code points, counted from 1. Figures and signs have none.
NO_SCRIPT, SCRIPTS = 0, 128

# The kinds of character. The low bits of a punctuation mark are the marks that it always makes.
# A digit or letter is its own plain code point, and a sign is minus that.
_DASH, _DOT, _COMMA = 8, 16 | PAUSE, 16 | BREAK | PAUSE
_APOSTROPHE, _IGNORED, _END = 24, 28, 32
_DIGIT, _LETTER = ord("0"), ord("A")
_RUPEE, _AMPERSAND, _DOLLAR = (-ord(sign) for sign in "₹&$")
_IDEOGRAPHS = 0x3040

_ALPHABETS_END, _SURROGATES, _TABLE_END = 0x2200, 0xD800, 0xFFFF
_ASCII, _FULL_WIDTH = slice(0x21, 0x7F), slice(0xFF01, 0xFF5F)
_KINDS = {
    "\u200b": SPACE, "()[]": PAUSE, ";!…": BREAK | PAUSE, ":|—": BREAK | COLON, "।": BREAK,
    "/": SLASH, "-": _DASH, "–": _DASH | COLON, ".": _DOT, ",": _COMMA, "'‘’`´ʼ′": _APOSTROPHE,
    "\ufeff": _IGNORED, "₹₨": _RUPEE,
}  # fmt: skip

_MODEL_WORDS = 20_000
_PREFIX_LETTERS, _STEM_LETTERS, _ABBREVIATION_LETTERS, _MAX_DIGITS = 5, 6, 3, 18
_D, _E, _G, _I, _N, _S, _Y = map(ord, "deginsy")
# FNV-1a, and the hashes of "rs", "and" and "0" by it.
_SEED, _PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)
_RS, _AND, _NUMBER = map(np.uint64, (0x08DC4507B57B7E12, 0xE6F79719051FF286, 0xAF63AD4C86019CAF))
_HASHED_DOT, _HASHED_ZERO = 3, 12  # in a figure


class Tokens(NamedTuple):
    """The tokens of many strings: those of string i are at starts[i]:starts[i + 1]."""

    starts: Ints
    words: Hashes
    prefixes: Hashes  # of a word's first five letters; all figures have the same
    marks: Bytes
    scripts: Bytes
    offsets: Ints  # token i is spelled by letters[offsets[i]:offsets[i + 1]]
    letters: Ints32
    places: Ints32  # for each token: where in its string it begins and ends


def tokenize(strings: Sequence[str], *, for_model: bool = False) -> Tokens:
    """Split each string into tokens.

    Models were trained on a coarser reading, which `for_model` gives. Every figure is the same
    word, One97 and J.P.Morgan are one word each, and so is an ideograph, €, £ or ¥. Only the first
    20,000 words of a string are read.
    """
    text = " ".join([*strings, " "]).encode("utf-32-le", "surrogatepass")
    points, table = np.frombuffer(text, np.uint32), _character_table(for_model)
    lengths = np.fromiter(map(len, strings), np.int64, len(strings))
    return Tokens(*_tokenize(points, lengths, table, for_model))


@cache
def _character_table(for_model: bool) -> Ints32:
    """For each code point: twice what it is, plus 1 for a capital. Anything unknown is a space."""
    table, is_capital = np.zeros((2, _TABLE_END + 1), np.int32)
    for point in range(_ALPHABETS_END):
        character = chr(point)
        category = unicodedata.category(character)
        if category == "Cf" or 0x300 <= point < 0x370:  # invisible marks and loose accents
            table[point] = _IGNORED
        elif category == "Nd":
            table[point] = _DIGIT + int(character)
        elif category[0] in "LM":
            plain = unicodedata.normalize("NFKD", character.casefold())[0].lower()
            table[point], is_capital[point] = ord(plain) if plain > "@" else 0, character.isupper()
    signs = {sign: -ord(sign) for sign in ("&$%?€£¥" if for_model else "&$%?")}
    for characters, kind in (_KINDS | signs).items():
        table[[ord(character) for character in characters]] = kind
    table[_IDEOGRAPHS:_SURROGATES] = np.arange(_IDEOGRAPHS, _SURROGATES) * (-1 if for_model else 1)
    table = 2 * table + is_capital
    table[_FULL_WIDTH] = table[_ASCII]
    return table


@inlined
def stem(letters: Ints32, first: int, end: int) -> np.uint64:
    """The hash of a word without its ending, so that "raised" and "raising" are the same."""
    if end - first > 3 and letters[end - 1] == _S and letters[end - 2] != _S:
        end -= 1
    if end - first > 5 and (letters[end - 3], letters[end - 2], letters[end - 1]) == (_I, _N, _G):
        end -= 3
    elif end - first > 4 and (letters[end - 2], letters[end - 1]) == (_E, _D):
        end -= 2
    while end - first > 3 and (
        letters[end - 1] in (_E, _I, _Y) or letters[end - 1] == letters[end - 2]
    ):
        end -= 1
    hashed = _SEED
    for at in range(first, min(end, first + _STEM_LETTERS)):
        hashed = _hash(hashed, letters[at])
    return hashed


@inlined
def figure(letters: Ints32, first: int, end: int) -> tuple[Any, Any]:
    """A figure's value, and the place of its last digit: 0.1 for 7.5."""
    value, step, digits, in_fraction = 0.0, 1.0, 0, False
    for at in range(first, end):
        if letters[at] == _DOT:
            in_fraction = True
        elif digits < _MAX_DIGITS:
            value, digits = 10 * value + (letters[at] - _DIGIT), digits + 1
            step = step / 10 if in_fraction else step
    return np.float32(value * step), np.float32(step)


@inlined
def _hash(hashed: np.uint64, letter: int) -> np.uint64:
    return (hashed ^ np.uint64(letter)) * _PRIME


@inlined
def _read_word(
    kinds: Ints32, at: int, used: int, for_model: bool
) -> tuple[int, int, np.uint64, np.uint64]:
    """Copy the word at `at` to `used`. Returns its end, length, hash and prefix's hash."""
    word = prefix = _SEED
    size = dotted = 0
    while True:
        begin = at
        while kinds[np.uint64(at)] >= _LETTER:
            letter = kinds[np.uint64(at)]
            word, kinds[np.uint64(used + size)] = _hash(word, letter), letter
            at, size = at + 1, size + 1
            prefix = word if size <= _PREFIX_LETTERS else prefix
        kind = kinds[np.uint64(at)]
        if kind == SPACE:
            break
        if kind == _APOSTROPHE and kinds[at + 1] >= _LETTER:
            if kinds[at + 1] == _S and kinds[at + 2] < _LETTER:
                at += 2  # India's is India
                break
        elif kind >= _DIGIT and size > 2 and for_model:  # but Q2, FY27 and Rs500 are two words
            word = _hash(word, kind)
        elif kind == _DOT and (
            at - begin == 1 if for_model else size - dotted == 1 and kinds[at + 2] < _LETTER
        ):
            dotted = size  # U.S. is US
        elif kind != _IGNORED:
            break
        at += 1
    return at, size, word, prefix


@inlined
def _read_figure(kinds: Ints32, at: int, used: int) -> tuple[int, int, np.uint64]:
    """Copy the figure at `at` to `used`, without commas. Returns its end, length and hash."""
    word, size = _SEED, 0
    while _DIGIT <= kinds[at + (kinds[at] in (_DOT, _COMMA))] < _LETTER:
        kind = kinds[at]
        if kind != _COMMA:
            word = _hash(word, _HASHED_DOT if kind == _DOT else _HASHED_ZERO + kind - _DIGIT)
            kinds[used + size], size = kind, size + 1
        at += 1
    return at, size, word


@inlined
def _case(points: NDArray[np.uint32], table: Ints32, first: int, size: int) -> int:
    if not table[min(points[np.uint64(first)], _TABLE_END)] & 1:
        return 0
    last = table[min(points[np.uint64(first + size - 1)], _TABLE_END)]
    return CAPITAL | UPPER if last & 1 or last >> 1 == _DOT else CAPITAL


@kernel
def _tokenize(
    points: NDArray[np.uint32], lengths: Ints, table: Ints32, for_model: bool
) -> tuple[Any, ...]:
    # As `kinds` is read, its start is overwritten with the tokens' letters: `used` so far.
    kinds = np.empty(len(points), np.int32)
    for at in range(len(points)):
        kinds[at] = table[np.uint32(min(points[at], _TABLE_END))] >> 1
    most = _MODEL_WORDS if for_model else len(kinds)
    room = min(len(kinds), most * len(lengths))
    starts, offsets = np.zeros(len(lengths) + 1, np.int64), np.empty(room + 1, np.int64)
    words, prefixes = np.empty(room, np.uint64), np.empty(room, np.uint64)
    marks, scripts = np.empty(room, np.uint8), np.empty(room, np.uint8)
    places = np.empty((room, 2), np.int32)
    count = used = end = offsets[0] = 0
    for string, length in enumerate(lengths):
        origin, at, end, limit = end, end, end + length + 1, count + most
        kinds[end - 1] = _END
        mark, glued_at, is_abbreviation = BREAK, -1, False
        while kinds[np.uint64(at)] != _END and count < limit:
            kind, glued, script = kinds[np.uint64(at)], GLUED * (at == glued_at), NO_SCRIPT
            begin = at
            if kind >= _LETTER:
                at, size, word, prefix = _read_word(kinds, at, used, for_model)
                mark |= glued | _case(points, table, begin, size)
                script = min(1 + (kind >> 7), SCRIPTS - 2)
                glued_at, is_abbreviation = at, size <= _ABBREVIATION_LETTERS
            elif kind >= _DIGIT:
                mark |= glued | FIGURE
                at, size, word = _read_figure(kinds, at, used)
                word, prefix = _NUMBER if for_model else word, _NUMBER
                glued_at, is_abbreviation = at, False
            elif kind < 0:
                sign = np.uint64(-kind) if for_model else _hash(_SEED, -kind)
                word = prefix = _RS if kind == _RUPEE else _AND if kind == _AMPERSAND else sign
                script = SCRIPTS - 1 if -kind >= _IDEOGRAPHS else NO_SCRIPT
                at, size, glued_at = at + 1, 0, at + 1 if kind in (_RUPEE, _DOLLAR) else -1
            else:
                at += 1
                mark = mark & ~GAP | max(mark & GAP, kind & GAP)
                may_break = kind & ~GAP == _DASH or (kind == _DOT and not is_abbreviation)
                is_blank = 0 <= kinds[at] <= GAP or kinds[at] == _END
                is_break = kind < _APOSTROPHE and (kind & BREAK or (may_break and is_blank))
                if is_break and count > starts[string]:
                    mark |= BREAK
                    marks[count - 1] |= BREAK_AFTER
                continue
            slot = np.uint64(count)
            words[slot], prefixes[slot], marks[slot], scripts[slot] = word, prefix, mark, script
            places[slot, 0], places[slot, 1] = begin - origin, at - origin
            at += kinds[np.uint64(at)] == SPACE
            count, used, mark = count + 1, used + size, 0
            offsets[np.uint64(count)] = used
        starts[string + 1] = count
    found = words[:count], prefixes[:count], marks[:count], scripts[:count]
    return starts, *found, offsets[: count + 1], kinds[:used], places[:count]
