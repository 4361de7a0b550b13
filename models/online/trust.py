"""Estimates how far to believe each label.

A calibrated model is wrong mostly where it is unsure, so honest corrections name a class that it
found likely. Careless labels name any class. Each labeler's contradictions are taken as a
mixture of the two, whose shares follow by Bayes' rule. That gives their rate of careless labels,
and so each label's chance of being right.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from math import exp, log
from typing import NamedTuple

import numpy as np

from models.arrays import Doubles, Floats, Ints
from models.classifier import Reference
from models.ensemble import softmax
from models.features import DIMENSIONS, Reader
from models.text import Item, Text

# For a rare feature and the class that it was given: all the features of that headline.
Subjects = dict[tuple[int, int], bytes]

ROUND = 16
"""Trust is brought up to date after every this many labels."""

# The honest shares that are weighed, and the log odds that a new labeler has each.
_SHARES = (0.02, 0.25, 0.5, 0.75, 0.9999)
_PRIOR = (-7.0, -7.0, -6.0, -4.0, 0.0)
_MEMORY = 0.99
_FLOOR = 0.15  # honest labelers do sometimes overturn a sure answer
_LEAST_CHANCE = 0.01  # for the same reason
_MOST_CREDIT = 2.5
_DOUBTED = 0.6
_RARE_WORDS = 3  # the features that stand for what a headline is about
_REPEAT_CREDIT = 1.3
_MOST_SHARED = 0.3  # of two headlines' features, for them to be different stories


@dataclass
class _Record:
    evidence: list[float] = field(default_factory=lambda: [0.0] * len(_SHARES))
    trust: float = 1.0  # the expected honest share of their contradictions
    labels: float = 1.0  # recent ones count most
    contradictions: float = 0.0
    careless: float = 0.0  # the share of their labels, as of the last round
    influence: float = 0.0  # how many of their contradictions were learned, by belief
    subjects: Subjects = field(default_factory=dict)


class _Contradiction(NamedTuple):
    record: _Record
    subjects: Subjects
    plausibility: float
    belief: float


class Trust:
    def __init__(self, reference: Reference, reader: Reader) -> None:
        self._reader = reader
        self._records: dict[str, _Record] = defaultdict(_Record)
        self._round: list[_Contradiction] = []
        self._labelers: set[str] = set()  # of this round
        self._labels = 0
        self._can_judge = reference.beats_guessing()
        self._is_common = np.bincount(reference.features.indices, minlength=DIMENSIONS) > 0
        sureness = softmax(reference.scores).max(axis=1)
        self._usual_doubt = max(1 - float(sureness.mean()), 0.01) if len(sureness) else 0.5

    def weigh(
        self, labelers: Sequence[str], texts: Sequence[Text], scores: Floats, labels: Ints
    ) -> Doubles:
        """Each label's chance of being right. They change the trust when their round ends.

        `scores` are the frozen model's, so that wrong labels can't lend trust to more like them.
        """
        odds, plausibilities, contradicts = _judge(scores, labels, self._usual_doubt)
        judged = [at for at, is_so in enumerate(contradicts) if is_so and self._can_judge]
        about = self._subjects([texts[at].title for at in judged], labels[judged].tolist())
        subjects, beliefs = dict(zip(judged, about, strict=True)), []
        for at, labeler in enumerate(labelers):
            record = self._records[labeler]
            right = (1 - record.careless) * odds[at]
            beliefs.append(belief := right / (right + record.careless))
            record.labels = _MEMORY * record.labels + 1
            record.contradictions = _MEMORY * record.contradictions + contradicts[at]
            if at in subjects:
                self._round.append(_Contradiction(record, subjects[at], plausibilities[at], belief))
            self._labelers.add(labeler)
            self._labels += 1
            if self._labels % ROUND == 0:
                self._end_round()
        return np.array(beliefs)

    def _end_round(self) -> None:
        for record, about, plausibility, belief in self._round:
            # Saying the same of one name in another story is how a new lender looks. So does a
            # mistake that is made every time, so it counts only as far as they are trusted.
            known = about.keys() & record.subjects.keys()
            if any(_differ(about[subject], record.subjects[subject]) for subject in known):
                plausibility = max(plausibility, _REPEAT_CREDIT * record.trust)
            record.subjects |= about
            record.trust = _weigh_evidence(record.evidence, plausibility)
            record.influence += belief
        for record in map(self._records.__getitem__, self._labelers):
            record.careless = (1 - record.trust) * record.contradictions / record.labels
        self._round, self._labelers = [], set()

    def doubted(self) -> list[str]:
        return sorted(name for name, record in self._records.items() if record.trust < _DOUBTED)

    def careless_share(self) -> float:
        """The labelers' rate of careless labels, each weighed by how much was learned from them."""
        records = self._records.values()
        total = sum(each.influence for each in records)
        return sum(each.influence * each.careless for each in records) / (total or 1)

    def _subjects(self, titles: Sequence[str], labels: Sequence[int]) -> list[Subjects]:
        """What each contradiction is about: its headline's rarest features, such as a new name."""
        if not titles:
            return []
        indptr, indices, values = self._reader.read(list(map(Item, titles))).features
        weights = np.where(self._is_common[indices], 0, values)
        found = []
        for label, (start, end) in zip(labels, pairwise(indptr.tolist()), strict=True):
            heaviest = start + weights[start:end].argsort(kind="stable")[-_RARE_WORDS:]
            rare, wording = indices[heaviest[weights[heaviest] > 0]], indices[start:end].tobytes()
            found.append({(feature, label): wording for feature in rare.tolist()})
        return found


def _judge(scores: Floats, labels: Ints, usual_doubt: float) -> list[list[float]]:
    """Each label's odds; its plausibility; and whether it contradicts the model.

    The first two say how many times likelier it is from an honest labeler than a careless one.
    Plausibility compares contradictions alone, as some labelers give nothing else.
    """
    chances, others = softmax(scores), scores.shape[1] - 1
    given = chances[np.arange(len(labels)), labels]
    doubt = np.maximum(1 - chances.max(axis=1), given) + 1e-9
    # The queue offers unsure items to everyone, so one earns credit only where there are too few
    # classes for the choice of class to tell.
    of_item = np.minimum(doubt / usual_doubt, max(1, _MOST_CREDIT / others))
    odds = (given * others + _LEAST_CHANCE) / (1 - given + 1e-9)
    plausibility = _FLOOR + (1 - _FLOOR) * of_item * given / doubt * others
    return [each.tolist() for each in (odds, plausibility, chances.argmax(axis=1) != labels)]


def _weigh_evidence(evidence: list[float], plausibility: float) -> float:
    """Add a contradiction to a labeler's evidence, and return their expected honest share."""
    honest = total = 0.0
    for at, share in enumerate(_SHARES):
        evidence[at] = _MEMORY * evidence[at] + log(share * plausibility + 1 - share)
        odds = exp(_PRIOR[at] + evidence[at])
        honest, total = honest + odds * share, total + odds
    return honest / total


def _differ(*wordings: bytes) -> bool:
    one, other = (memoryview(each).cast("i") for each in wordings)
    shared = len(set(one).intersection(other))
    return shared < _MOST_SHARED * (len(one) + len(other) - shared)
