"""The weights of the hashed features, for all of a model's questions in one table.

Scoring waits mostly for memory. In one table, a feature's weights are fetched together.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise, starmap
from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Ints, Ints32, SignedBytes
from models.compiled import kernel, prefetch
from models.features import DIMENSIONS, Features

_BLOCK = 32  # columns: rows are padded to whole blocks, which vector instructions take at once
_CACHE_LINE = 64
_AT_ONCE = 4  # features, so that the sums are stored less often
_LOOK_AHEAD = 32  # features; the table is larger than the cache, so rows are fetched early


class Table(NamedTuple):
    rows: Ints32  # each feature's row. Row 0 is all zeros, for the features that have no weights
    weights: SignedBytes

    @classmethod
    def join(cls, parts: Sequence[tuple[Ints, SignedBytes]]) -> tuple["Table", list[slice]]:
        """Set parts side by side, and give the columns of each. A part has features and rows."""
        is_used = np.zeros(DIMENSIONS, np.bool_)
        for features, _ in parts:
            is_used[features] = True
        rows = np.cumsum(is_used, dtype=np.int32) * is_used
        ends = list(accumulate((weights.shape[1] for _, weights in parts), initial=0))
        table = _aligned_zeros(int(rows.max()) + 1, ends[-1] + -ends[-1] % _BLOCK)
        slices = list(starmap(slice, pairwise(ends)))
        for (features, weights), columns in zip(parts, slices, strict=True):
            table[rows[features], columns] = weights
        return cls(rows, table), slices

    def sums(self, features: Features) -> Floats:
        """For each text, the sum of its features' rows, each times its value."""
        return _sums(*features, *self)


def _aligned_zeros(height: int, width: int) -> SignedBytes:
    """A table that begins where a cache line does, so that each row spans as few as it can."""
    room = np.zeros(height * width + _CACHE_LINE, np.int8)
    return room[-room.ctypes.data % _CACHE_LINE :][: height * width].reshape(height, width)


@kernel
def _sums(
    indptr: Ints, indices: Ints32, values: Floats, rows: Ints32, table: SignedBytes
) -> Floats:
    texts, width = len(indptr) - 1, table.shape[1]
    # First the rows to add, with each text's padded to a whole number of turns.
    room = len(indices) + _AT_ONCE * texts + _LOOK_AHEAD + _AT_ONCE
    slots, factors = np.zeros(room, np.uint32), np.zeros(room, np.float32)
    ends, count = np.empty(texts, np.int64), 0
    for text in range(texts):
        for at in range(indptr[text], indptr[text + 1]):
            later = indices[np.uint64(min(at + _LOOK_AHEAD, len(indices) - 1))]
            prefetch(rows.ctypes.data + later * rows.itemsize)
            slot, value = rows[np.uint32(indices[np.uint64(at)])], values[np.uint64(at)]
            slots[np.uint64(count)], factors[np.uint64(count)] = slot, value
            count += slot != 0
        count = ends[text] = count + -count % _AT_ONCE

    sums, at = np.zeros((texts, width), np.float32), 0
    for text in range(texts):
        while at < ends[text]:
            for ahead in range(at + _LOOK_AHEAD, at + _LOOK_AHEAD + _AT_ONCE):
                for offset in range(0, width, _CACHE_LINE):
                    prefetch(table.ctypes.data + slots[np.uint64(ahead)] * width + offset)
            a, b, c, d = slots[at], slots[at + 1], slots[at + 2], slots[at + 3]
            of_a, of_b, of_c, of_d = factors[at], factors[at + 1], factors[at + 2], factors[at + 3]
            for column in range(np.uint64(width)):
                sums[text, column] += (
                    of_a * np.float32(table[a, column]) + of_b * np.float32(table[b, column])
                ) + (of_c * np.float32(table[c, column]) + of_d * np.float32(table[d, column]))
            at += _AT_ONCE
    return sums
