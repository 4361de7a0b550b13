"""Reads texts into features, for training, tagging, learning and explaining."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from models.arrays import Bytes, Flags, Floats, Ints
from models.compiled import kernel
from models.features.vectors import DIMENSIONS, FIELD_COUNT, URL, Features, vectorize
from models.names.lenders import ARM_PHRASES, PACKAGED, phrases_of, read_lenders
from models.names.matcher import Matcher
from models.names.phrases import Phrase, WordLists
from models.text import Text, batches
from models.text.tokens import GAP, NO_SCRIPT, SCRIPTS, Tokens, tokenize

_KNOWN_SCRIPT_SHARE = 0.01


class Reading(NamedTuple):
    """What was read from a batch of texts."""

    features: Features
    readable: Flags  # has words, most of them in a script that the model knows
    tokens: Tokens


def packaged_word_lists() -> WordLists:
    groups = tomllib.loads(Path(__file__).with_name("words.toml").read_text(encoding="utf-8"))
    return {
        f"{group}.{name}": [phrase.strip() for phrase in phrases.split(",") if phrase.strip()]
        for group, lists in groups.items()
        for name, phrases in lists.items()
    }


def scripts_of(texts: Sequence[Text]) -> Flags:
    """Which scripts these texts have more than a stray word of."""
    words = np.zeros(SCRIPTS, np.int64)
    for batch in batches(texts):
        prose = [part for text in batch for part in (text.title, text.summary, text.body)]
        words += np.bincount(tokenize(prose, for_model=True).scripts, minlength=SCRIPTS)
    return np.asarray(words > _KNOWN_SCRIPT_SHARE * words.sum())


class Reader:
    """A model's word lists, lenders, IDF and known scripts, and the reading of texts with them.

    `added` are the lenders that a user has added to the model's.
    """

    def __init__(
        self,
        word_lists: WordLists,
        lenders: Sequence[Phrase],
        added: Sequence[Phrase],
        idf: Floats,
        scripts: Flags,
    ) -> None:
        self.word_lists, self.lenders, self.idf, self.scripts = word_lists, lenders, idf, scripts
        self._matcher = Matcher([*lenders, *added], word_lists, for_model=True, punctuation=GAP)
        self._abroad = self._matcher.tags_of("abroad.")

    @classmethod
    def fit(cls, texts: Sequence[Text], added: Sequence[Phrase] = ()) -> "Reader":
        """Learn from these texts how rare each feature is, and which scripts are in use."""
        lenders = [*ARM_PHRASES, *phrases_of(read_lenders(PACKAGED))]
        flat = np.ones(DIMENSIONS, np.float32)
        reader = cls(packaged_word_lists(), lenders, added, flat, scripts_of(texts))
        holders = np.zeros(DIMENSIONS, np.int64)
        for batch in batches(texts):
            np.add.at(holders, reader.read(batch).features.indices, 1)
        # Rounded to what a saved model keeps. A feature never seen gets the highest value.
        idf = 1 + np.log((1 + len(texts)) / (1 + holders))
        reader.idf = idf.astype(np.float16).astype(np.float32)
        return reader

    def read(self, texts: Sequence[Text]) -> Reading:
        tokens = tokenize(_strings(texts), for_model=True)
        matches, _ = self._matcher.find(tokens, FIELD_COUNT, URL)
        return Reading(
            Features(*vectorize(tokens, matches, self._matcher.india, self._abroad, self.idf)),
            _readable(tokens.starts, tokens.scripts, self.scripts),
            tokens,
        )


def _strings(texts: Sequence[Text]) -> list[str]:
    """Each text's fields, less its source, which would teach how each publisher was sampled."""
    strings: list[str] = []
    for text in texts:
        strings += text.title, text.summary, text.body, text.url.rpartition("/")[0]
    return strings


@kernel
def _readable(starts: Ints, scripts: Bytes, known: Flags) -> Flags:
    readable = np.empty((len(starts) - 1) // FIELD_COUNT, np.bool_)
    for row in range(len(readable)):
        lead = 0
        for at in range(starts[row * FIELD_COUNT], starts[row * FIELD_COUNT + URL]):
            if scripts[at] != NO_SCRIPT:
                lead += 1 if known[scripts[at]] else -1
        readable[row] = lead > 0
    return readable
