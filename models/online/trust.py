"""How far to believe a labeler who contradicts the model.

A calibrated model is wrong mostly where it is unsure, so honest corrections name a class that it
found likely. Careless labels name any class. Each labeler's contradictions are taken as a
mixture of the two, whose shares follow by Bayes' rule.
"""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from models.ensemble import softmax
from models.model import Reference

Doubles = NDArray[np.float64]

# The honest shares that are weighed, and the log odds that a new labeler has each.
_SHARES = np.array([0.02, 0.25, 0.5, 0.75, 0.995])
_PRIOR = np.array([-7.0, -7.0, -6.0, -4.0, 0.0])
_MEMORY = 0.99
_FLOOR = 0.15  # honest labelers do sometimes overturn a sure answer
_MOST_CREDIT = 2.5
_DOUBTED = 0.6


@dataclass
class _Record:
    evidence: Doubles = field(default_factory=lambda: np.zeros(len(_SHARES)))
    trust: float = 1.0  # the expected honest share
    influence: float = 0.0  # how many of their contradictions were learned, by belief


class Trust:
    def __init__(self, reference: Reference) -> None:
        self._records: dict[str, _Record] = {}
        sureness = softmax(reference.scores).max(axis=1)
        self._usual_doubt = max(1 - float(sureness.mean()), 0.01) if len(sureness) else 0.5

    def plausibility(self, chances: Doubles, labels: NDArray[np.int64]) -> Doubles:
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

    def observe(self, labeler: str, plausibility: float, belief: float) -> None:
        """Record a label that contradicted the frozen model."""
        record = self._records.setdefault(labeler, _Record())
        record.evidence = _MEMORY * record.evidence + np.log(_SHARES * plausibility + 1 - _SHARES)
        odds = np.exp(_PRIOR + record.evidence)
        record.trust = float(odds @ _SHARES / odds.sum())
        record.influence += belief

    def doubted(self) -> list[str]:
        return sorted(name for name, record in self._records.items() if record.trust < _DOUBTED)

    def taint(self) -> float:
        """The share of what was learned that came from labelers who are now doubted."""
        bad = sum(self._records[name].influence for name in self.doubted())
        return bad / (sum(record.influence for record in self._records.values()) or 1)
