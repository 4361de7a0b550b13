"""The part of a model that answers one question, and its arrays in a model's files."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Ints
from models.ensemble import Ensemble, Mixture, log_loss
from models.features import Features
from models.manifest import ClassifierInfo
from models.questions import Question
from models.storage import Arrays, array_name
from models.table import Table

_MOST_LOSS = 0.9  # of the log loss of always guessing the class shares


class Reference(NamedTuple):
    """Held-out items, with the scores of a model that never saw them."""

    features: Features
    labels: Ints
    scores: Floats

    def beats_guessing(self) -> bool:
        """Whether the model knows enough to judge labels by. One trained on noise doesn't."""
        shares = np.bincount(self.labels) / max(1, len(self.labels))
        guessed = -np.log(shares[self.labels]).sum()
        return bool(log_loss(self.scores, self.labels) < _MOST_LOSS * guessed)


class Classifier(NamedTuple):
    info: ClassifierInfo
    ensemble: Ensemble
    reference: Reference

    @property
    def classes(self) -> tuple[str, ...]:
        return self.info.classes

    def scores(self, features: Features) -> Floats:
        """Calibrated logits: a row for each text, a column for each class."""
        return self.ensemble.scores(features)

    def blended(self, scores: Floats, opinions: Floats) -> Floats:
        """Its scores with the encoder's weighed in. An added class moves as its parent does."""
        if not (blend := self.info.blend):
            return scores
        parents = self.info.parents or {}
        known = [name for name in self.classes if name not in parents]
        own = scores[:, [self.classes.index(name) for name in known]]
        moves = blend.of(own, opinions[:, blend.columns]) - own
        return scores + moves[:, [known.index(parents.get(name, name)) for name in self.classes]]

    def arrays(self, question: Question) -> Arrays:
        _, _, *rest, mixture = self.ensemble
        weights, (features, labels, scores) = self.ensemble.weights(), self.reference
        used = np.asarray(weights.any(axis=1))
        values = (used, weights[used], *rest, labels, scores, *features, *mixture)
        names = (array_name(question, part) for part in ("used", "table", *_PARTS, *_MIXTURE))
        return dict(zip(names, values, strict=True))


def from_arrays(
    questions: Mapping[Question, ClassifierInfo], arrays: Arrays
) -> dict[Question, Classifier]:
    """The classifiers in a model's arrays. They share one table."""
    table, columns = Table.join(
        [
            (np.flatnonzero(arrays[array_name(each, "used")]), arrays[array_name(each, "table")])
            for each in questions
        ]
    )
    classifiers = {}
    for (question, info), own in zip(questions.items(), columns, strict=True):
        name = partial(array_name, question)
        scales, offsets, output, labels, scores, *features = (arrays[name(e)] for e in _PARTS)
        mixture = Mixture.none(*output.shape)
        if name(_MIXTURE[0]) in arrays:  # format 1 has none
            mixture = Mixture(*(arrays[name(part)] for part in _MIXTURE))
        ensemble = Ensemble(table, own, scales, offsets, output, mixture)
        reference = Reference(Features(*features), labels, scores)
        classifiers[question] = Classifier(info, ensemble, reference)
    return classifiers


_PARTS = (
    *("scales", "offsets", "output"),
    *(f"reference_{part}" for part in ("labels", "scores", *Features._fields)),
)
_MIXTURE = tuple(f"mixture_{part}" for part in Mixture._fields)
