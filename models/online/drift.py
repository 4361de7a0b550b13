"""Notices a change in a rate of errors, by the test of ADWIN (Bifet and Gavaldà, 2007).

River has it too, but importing that loads SciPy's statistics and scikit-learn, which would add a
second to each worker's start and 100 MB to its memory.
"""

from collections import deque
from math import log, sqrt

_FALSE_ALARMS = 0.002  # the chance of one, at most
_ROUND = 32  # answers between tests
_MOST_ROUNDS = 4_096


class DriftDetector:
    def __init__(self) -> None:
        self._totals = deque([0], _MOST_ROUNDS + 1)  # the errors by the end of each round
        self._answers = self._errors = 0

    def add(self, errors: list[bool]) -> list[int]:
        """Note whether each answer was wrong. Returns how many had come at each change found."""
        changes, done = [], 0
        while done < len(errors):
            part = errors[done : done + _ROUND - self._answers % _ROUND]
            done, self._answers = done + len(part), self._answers + len(part)
            self._errors += sum(part)
            if self._answers % _ROUND == 0:
                self._totals.append(self._errors)
                if self._has_changed():
                    changes.append(done)
                    self._totals.clear()
                    self._totals.append(self._errors)
        return changes

    def _has_changed(self) -> bool:
        """Whether the rate in some latest rounds is too far from that in the earlier ones."""
        totals, rounds, latest = self._totals, len(self._totals) - 1, 1
        rate = (totals[-1] - totals[0]) / (rounds * _ROUND)
        surprise = log(2 * log(rounds * _ROUND) / _FALSE_ALARMS)
        while latest < rounds:
            cut, old, new = totals[-1 - latest], (rounds - latest) * _ROUND, latest * _ROUND
            bound = (1 / old + 1 / new) * surprise
            gap = abs((cut - totals[0]) / old - (totals[-1] - cut) / new)
            if gap > sqrt(2 * bound * rate * (1 - rate)) + 2 / 3 * bound:
                return True
            latest += 1 + latest // 2
        return False
