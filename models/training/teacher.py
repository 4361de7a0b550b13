"""An encoder's scores for the texts of a training, each worked out once."""

from collections.abc import Callable, Sequence

import numpy as np

from models.arrays import Floats, Ints
from models.encoder.runtime import Encoder
from models.text import BATCH, Text


class Teacher:
    def __init__(
        self, encoder: Encoder, texts: Sequence[Text], progress: Callable[[int, int], None]
    ) -> None:
        self._encoder, self._texts, self._progress = encoder, texts, progress
        self._scores: dict[int, Floats] = {}

    def scores(self, rows: Ints, columns: slice = slice(None)) -> Floats:
        """Some of the scores of the texts at `rows`."""
        new = [row for row in rows.tolist() if row not in self._scores]
        for done in range(0, len(new), BATCH):
            self._progress(done, len(new))
            batch = new[done : done + BATCH]
            found = self._encoder.score_all([self._texts[row] for row in batch])
            self._scores.update(zip(batch, found, strict=True))
        return np.array([self._scores[row][columns] for row in rows.tolist()])
