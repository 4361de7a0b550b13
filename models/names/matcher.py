"""Finds names, and the phrases of word lists, among tokens. The longest wins."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from models.arrays import Bytes, Flags, Ints
from models.compiled import inlined, kernel
from models.names.phrases import (
    ARM,
    ARM_WORD,
    CAPITALISED,
    FIRST_FREE_BIT,
    IN_CAPITALS,
    IN_INDIA,
    LENDER,
    MAYBE_LENDER,
    NAME_TAGS,
    NO_LENDER,
    NOT_ABROAD,
    REGULATOR,
    WHOLE,
    Phrase,
    WordLists,
)
from models.text.phrases import Phrases
from models.text.tokens import CAPITAL, FIGURE, GAP, GLUED, UPPER, Tokens, tokenize

_PLACES_ABROAD = ("abroad.america", "abroad.country", "abroad.city")


class Matches(NamedTuple):
    """The matches in many strings: those of string i are at starts[i]:starts[i + 1]."""

    starts: Ints
    first: Ints  # the position of the match's first token
    after: Ints  # and the position after its last
    tags: Ints  # of all the phrases that it matches; of several names, the last one's


class Named(NamedTuple):
    """The names that were matched, in order. Equal names share a match."""

    strings: Ints
    matches: Ints  # a position in `Matches`
    phrases: Ints  # a position among the matcher's names


class Matcher:
    """`for_model` says how the texts are tokenized, and `punctuation` what a phrase can't cross."""

    def __init__(
        self, names: Sequence[Phrase], word_lists: WordLists, *, for_model: bool, punctuation: int
    ) -> None:
        self.tags = {name: 1 << bit for bit, name in enumerate(word_lists, FIRST_FREE_BIT)}
        listed = [Phrase(text, tag) for name, tag in self.tags.items() for text in word_lists[name]]
        phrases = [*names, *listed]
        texts = [each.text for each in phrases]
        self.needs = np.array([each.needs for each in phrases])
        self._tags = np.array([each.tags for each in phrases])
        self._phrases = Phrases.of_tokens(tokenize(texts, for_model=for_model), punctuation)
        self._punctuation = punctuation
        self.india = LENDER | ARM | REGULATOR | self.tags_of("india.")
        self._abroad = self.tags_of(*_PLACES_ABROAD)

    def tags_of(self, *beginnings: str) -> int:
        """The tags of the word lists whose names begin so."""
        return sum(tag for name, tag in self.tags.items() if name.startswith(beginnings))

    def find(self, tokens: Tokens, fields: int, prose: int) -> tuple[Matches, Named]:
        """Each text is `fields` strings, of which the first `prose` say where its story is set."""
        found = tuple(self._phrases.find(tokens, self._punctuation))
        size, phrases = len(tokens.starts) - 1, found[3]
        tags, needs = self._tags[phrases], self.needs[phrases]
        *parts, chosen = _choose(found, tags, needs, tokens.marks, size)
        matches = Matches(*parts)
        setting = (fields, prose, self.india, self._abroad)
        kept = _settle(matches, found[0], chosen, tags, needs, tokens.marks, *setting)
        return matches, Named(found[0][kept], chosen[kept], phrases[kept])


@inlined
def _is_written_so(needs: int, marks: Bytes, at: int, stop: int) -> bool:
    if needs & IN_CAPITALS and not marks[at] & (UPPER | FIGURE):
        return False
    if needs & CAPITALISED and not (
        marks[at] & (CAPITAL | FIGURE) and marks[stop - 1] & (CAPITAL | FIGURE)
    ):
        return False
    return not (needs & WHOLE and (marks[at] | (marks[stop] if stop < len(marks) else 0)) & GLUED)


@kernel
def _choose(
    found: tuple[Ints, ...], all_tags: Ints, needs: Ints, marks: Bytes, size: int
) -> tuple[Ints, ...]:
    """From left to right, the longest phrases. Also gives each found phrase's match, or -1."""
    strings, begins, stops, _ = found
    starts = np.zeros(size + 1, np.int64)
    first, after, tags = np.empty((3, len(begins)), np.int64)
    chosen = np.full(len(begins), -1, np.int64)
    count = covered = name_end = end = 0
    while end < len(begins):
        own, at, string = end, begins[end], strings[end]
        stop = tag = 0
        while end < len(begins) and begins[end] == at:
            if not needs[end] or _is_written_so(needs[end], marks, at, stops[end]):
                if stops[end] > stop:
                    own, stop, tag = end, stops[end], 0
                tag = (tag & ~NAME_TAGS if all_tags[end] & NAME_TAGS else tag) | all_tags[end]
                chosen[end] = -2
            end += 1
        # Only a name may begin inside another phrase: "public sector Bank of Baroda".
        if stop <= covered or at < (name_end if tag & NAME_TAGS else covered):
            continue
        follows = starts[string + 1] and after[count - 1] == at and not marks[at] & GAP
        if follows and tag & ARM_WORD and tags[count - 1] & (LENDER | MAYBE_LENDER):
            after[count - 1], tags[count - 1] = stop, ARM | ARM_WORD
        else:
            first[count], after[count], tags[count] = at, stop, tag
            for each in range(own, end):
                chosen[each] = count if chosen[each] == -2 else -1
            count += 1
            starts[string + 1] += 1
        covered, name_end = stop, stop if tag & NAME_TAGS else name_end
    for string in range(size):
        starts[string + 1] += starts[string]
    return starts, first[:count], after[:count], tags[:count], chosen


@kernel
def _settle(
    matches: Matches,
    strings: Ints,
    chosen: Ints,
    all_tags: Ints,
    needs: Ints,
    marks: Bytes,
    fields: int,
    prose: int,
    india: int,
    abroad: int,
) -> Flags:
    """Which found phrases are names that fit where their story is set. The rest lose their tag."""
    starts, first, after, tags = matches
    setting = np.zeros((len(starts) - 1) // fields, np.int64)
    for at, match in enumerate(chosen):
        if match >= 0 and strings[at] % fields < prose and not needs[at] & (NOT_ABROAD | IN_INDIA):
            setting[strings[at] // fields] |= all_tags[at]
    kept = np.zeros(len(chosen), np.bool_)
    for at, match in enumerate(chosen):
        if match < 0 or not all_tags[at] & NAME_TAGS or tags[match] == ARM | ARM_WORD:
            continue
        found, is_first = setting[strings[at] // fields], match == starts[strings[at]]
        is_next = (
            not is_first and after[match - 1] == first[match] and not marks[first[match]] & GAP
        )
        is_abroad = (found & abroad and not found & india) or (is_next and tags[match - 1] & abroad)
        if (needs[at] & NOT_ABROAD and is_abroad) or (needs[at] & IN_INDIA and not found & india):
            tags[match] = tags[match] & ~NAME_TAGS or NO_LENDER
        else:
            kept[at] = True
    for match in range(len(tags)):
        tags[match] = ARM if tags[match] == ARM | ARM_WORD else tags[match]
    return kept
