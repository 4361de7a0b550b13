"""How far to believe a labeler who contradicts the model.

A calibrated model is wrong mostly where it is unsure, so honest corrections name a class that it
found likely. Slips and careless labels name any class. Each labeler's contradictions are taken
as a mixture of the two, and the mixture is estimated as they arrive.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from models.ensemble import softmax
from models.model import Reference

_GOODWILL = 16.0  # honest corrections that a new labeler is credited with
_MEMORY = 0.99
_FLOOR = 0.15  # honest labelers do sometimes overturn a sure answer
_MOST_CREDIT = 1.5
_MOST_TRUST = 0.98  # below 1, or no evidence could lower it
_DOUBTED = 0.5
_DISCREDITED = 0.2


@dataclass
class _Record:
    honest: float
    careless: float = 0.0
    influence: float = 0.0  # how many of their contradictions were learned, by belief

    @property
    def trust(self) -> float:
        return self.honest / (self.honest + self.careless)


class Trust:
    def __init__(self, reference: Reference) -> None:
        self._records: dict[str, _Record] = {}
        sureness = softmax(reference.scores).max(axis=1)
        self._usual_doubt = max(1 - float(sureness.mean()), 0.01) if len(sureness) else 0.5

    def plausibility(self, chances: NDArray[np.float64], labels: list[int]) -> list[float]:
        """How many times likelier each label is from an honest labeler than a careless one."""
        doubt = 1 - chances.max(axis=1) + 1e-9
        # The queue offers unsure items to everyone, so being unsure earns only limited credit.
        of_item = np.minimum(doubt / self._usual_doubt, _MOST_CREDIT)
        of_class = chances[np.arange(len(labels)), labels] / doubt * (chances.shape[1] - 1)
        return list((_FLOOR + (1 - _FLOOR) * of_item * of_class).tolist())

    def belief(self, labeler: str, plausibility: float) -> float:
        """How much a label counts: its chance of being right, squared, as wrong ones cost more."""
        record = self._records.get(labeler)
        return _chance_honest(record.trust, plausibility) ** 2 if record else 1.0

    def observe(self, labeler: str, plausibility: float, belief: float) -> None:
        """Record a label that contradicted every model."""
        record = self._records.setdefault(labeler, _Record(_GOODWILL))
        honest = _chance_honest(min(record.trust, _MOST_TRUST), plausibility)
        record.honest = _MEMORY * record.honest + honest + (1 - _MEMORY)
        record.careless = _MEMORY * record.careless + 1 - honest
        record.influence += belief

    def doubted(self) -> list[str]:
        return sorted(name for name, record in self._records.items() if record.trust < _DOUBTED)

    def taint(self) -> float:
        """The share of what was learned that came from labelers who have since been discredited."""
        records = self._records.values()
        bad = sum(record.influence for record in records if record.trust < _DISCREDITED)
        return bad / (sum(record.influence for record in records) or 1)


def _chance_honest(trust: float, plausibility: float) -> float:
    return trust * plausibility / (trust * plausibility + 1 - trust)
