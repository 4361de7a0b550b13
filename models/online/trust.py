"""Estimates how far to believe a labeler who contradicts the model.

A calibrated model is wrong mostly where it is unsure, so honest corrections name a class that it
found likely. Careless labels name any class. Each labeler's contradictions are taken as a
mixture of the two, whose shares follow by Bayes' rule.
"""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from models.arrays import Doubles, Ints
from models.classifier import Reference
from models.ensemble import softmax
from models.features import DIMENSIONS, Features

# For a rare feature and the class that it was given: all the features of that headline.
Subjects = dict[tuple[int, int], frozenset[int]]

# The honest shares that are weighed, and the log odds that a new labeler has each.
_SHARES = np.array([0.02, 0.25, 0.5, 0.75, 0.995])
_PRIOR = np.array([-7.0, -7.0, -6.0, -4.0, 0.0])
_MEMORY = 0.99
_FLOOR = 0.15  # honest labelers do sometimes overturn a sure answer
_MOST_CREDIT = 2.5
_DOUBTED = 0.6
_RARE_WORDS = 3  # the features that stand for what a headline is about
_REPEAT_CREDIT = 1.3
_MOST_SHARED = 0.3  # of two headlines' features, for them to be different stories


@dataclass
class _Record:
    evidence: Doubles = field(default_factory=lambda: np.zeros(len(_SHARES)))
    trust: float = 1.0  # the expected honest share
    influence: float = 0.0  # how many of their contradictions were learned, by belief
    subjects: Subjects = field(default_factory=dict)


class Trust:
    def __init__(self, reference: Reference) -> None:
        self._records: dict[str, _Record] = {}
        self._is_common = np.bincount(reference.features.indices, minlength=DIMENSIONS) > 0
        sureness = softmax(reference.scores).max(axis=1)
        self._usual_doubt = max(1 - float(sureness.mean()), 0.01) if len(sureness) else 0.5

    def plausibility(self, chances: Doubles, labels: Ints) -> Doubles:
        """How many times likelier each label is from an honest labeler than a careless one."""
        given = chances[np.arange(len(labels)), labels]
        doubt = np.maximum(1 - chances.max(axis=1), given) + 1e-9
        others = chances.shape[1] - 1
        # The queue offers unsure items to everyone, so one earns credit only where there are too
        # few classes for the choice of class to tell.
        of_item = np.minimum(doubt / self._usual_doubt, max(1, _MOST_CREDIT / others))
        of_class = given / doubt * others
        return np.asarray(_FLOOR + (1 - _FLOOR) * of_item * of_class)

    def belief(self, labeler: str, plausibility: float) -> float:
        """How much a label counts: its chance of being right, squared, as wrong ones cost more."""
        trust = record.trust if (record := self._records.get(labeler)) else 1.0
        return (trust * plausibility / (trust * plausibility + 1 - trust)) ** 2

    def subjects(self, headlines: Features, labels: list[int]) -> list[Subjects]:
        """What each label is about: its headline's rarest features, such as a new name."""
        weights = np.where(self._is_common[headlines.indices], 0, headlines.values)
        found = []
        for label, (start, end) in zip(labels, pairwise(headlines.indptr), strict=True):
            heaviest = start + np.argsort(weights[start:end], kind="stable")[-_RARE_WORDS:]
            rare = headlines.indices[heaviest[weights[heaviest] > 0]].tolist()
            wording = frozenset(headlines.indices[start:end].tolist())
            found.append({(feature, label): wording for feature in rare})
        return found

    def observe(self, labeler: str, plausibility: float, belief: float, about: Subjects) -> None:
        """Record a label that contradicted the frozen model."""
        record = self._records.setdefault(labeler, _Record())
        # Saying the same of one name in another story is how a new lender looks.
        known = about.keys() & record.subjects.keys()
        if any(_differ(about[subject], record.subjects[subject]) for subject in known):
            plausibility = max(plausibility, _REPEAT_CREDIT)
        record.subjects |= about
        record.evidence = _MEMORY * record.evidence + np.log(_SHARES * plausibility + 1 - _SHARES)
        odds = np.exp(_PRIOR + record.evidence)
        record.trust = float(odds @ _SHARES / odds.sum())
        record.influence += belief

    def doubted(self) -> list[str]:
        return sorted(name for name, record in self._records.items() if record.trust < _DOUBTED)

    def doubted_share(self) -> float:
        """The share of what was learned that came from labelers who are now doubted."""
        bad = sum(self._records[name].influence for name in self.doubted())
        return bad / (sum(record.influence for record in self._records.values()) or 1)


def _differ(one: frozenset[int], other: frozenset[int]) -> bool:
    return len(one & other) < _MOST_SHARED * len(one | other)
