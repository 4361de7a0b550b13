"""The features that the online ensembles learn from: the offline model's, and a few more.

The headline's rare words weigh more, as other copies of a story share those. The publisher counts,
and so does having nothing but a headline, as a new feed brings its own mix of classes.
"""

from collections.abc import Sequence
from zlib import crc32

import numpy as np

from models.arrays import Floats, Ints, Ints32
from models.compiled import kernel
from models.features import DIMENSIONS, Features, Reading
from models.features.vectors import FIELD_COUNT, HEADLINE_WORDS, SUMMARY, URL, headline_column
from models.text import Text
from models.text.tokens import Tokens

# Each part's length, where the offline features have 1.
_HEADLINE, _SOURCE, _BARE = 0.7, 0.25, 0.125
# The columns of the feed come after the text's: one for a bare headline, then those of sources.
_SOURCES = 1 << 16
COLUMNS = DIMENSIONS + 1 + _SOURCES


def online_features(texts: Sequence[Text], reading: Reading) -> Features:
    sources = [crc32(each.source.casefold().encode(errors="replace")) for each in texts]
    return Features(*_extend(reading.features, reading.tokens, np.array(sources, np.int64)))


def with_feed_scaled(features: Features, factor: float) -> Features:
    """The rows, with the features that describe their feed multiplied by `factor`."""
    indptr, indices, values = features
    return Features(indptr, indices, np.where(indices < DIMENSIONS, values, values * factor))


@kernel
def _extend(features: Features, tokens: Tokens, sources: Ints) -> tuple[Ints, Ints32, Floats]:
    """`sources` has a hash of each text's source, or 0 if it has none."""
    room = len(features.indices) + 2 * len(sources)
    indptr = np.zeros(len(sources) + 1, np.int64)
    indices, values = np.empty(room, np.int32), np.empty(room, np.float32)
    words, end = np.empty(HEADLINE_WORDS, np.int64), 0
    for row, source in enumerate(sources):
        first = end
        for at in range(features.indptr[row], features.indptr[row + 1]):
            indices[end], values[end] = features.indices[at], features.values[at]
            end += 1

        starts, count, square = tokens.starts[row * FIELD_COUNT :], 0, 0.0
        for word in range(starts[0], min(starts[SUMMARY], starts[0] + HEADLINE_WORDS)):
            at, column = end - 1, headline_column(tokens.prefixes[word])
            while at > first and indices[at] != column:
                at -= 1
            is_new = True
            for earlier in words[:count]:
                is_new &= earlier != at
            if is_new:
                words[count], count, square = at, count + 1, square + values[at] ** 4
        for at in words[:count]:
            values[at] *= 1 + _HEADLINE * values[at] / np.sqrt(square)

        if source:
            indices[end], values[end] = DIMENSIONS + 1 + source % _SOURCES, _SOURCE
            end += 1
        if starts[SUMMARY] == starts[URL]:
            indices[end], values[end] = DIMENSIONS, _BARE
            end += 1
        indptr[row + 1] = end
    return indptr, indices[:end], values[:end]
