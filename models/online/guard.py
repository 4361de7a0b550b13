"""Decides how much of each ensemble's correction is used, from none to all of it.

Labels say which ensemble is better. They can't say whether the labeler is right, so the guard
also scores the model's held-out reference set.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from river import drift, metrics

from models.arrays import Doubles, Floats, Ints
from models.classifier import Reference
from models.ensemble import softmax
from models.online.report import GuardReport

NAMES = ("frozen", "bagging", "boosting")

_MEMORY = 0.995
_SHARPNESS = 0.2
# Harm is the rise in log loss, as a share of the frozen model's. Strength fades between the two.
_HARMLESS, _HARMFUL = 0.1, 0.3
_PRIOR_LOSS = 30.0  # so that a few labels or reference items prove nothing
_CENTRING_ROUNDS = 4


class Guard:
    def __init__(self, reference: Reference) -> None:
        self._reference = reference
        self._frozen = softmax(np.asfortranarray(reference.scores))
        self._losses = [0.0] * len(NAMES)
        self._accuracies = [metrics.Accuracy() for _ in NAMES]
        self._detector = drift.ADWIN()
        self._drifts = 0
        self.labels = 0
        self.strength = 1.0
        self.weights = np.full(len(NAMES) - 1, 1 / (len(NAMES) - 1), np.float32)
        self.offset = np.zeros(reference.scores.shape[1], np.float32)

    def blend(self, corrections: Sequence[Floats]) -> Floats:
        """What to add to the frozen scores, given the corrections of bagging and boosting."""
        blended = sum(weight * each for weight, each in zip(self.weights, corrections, strict=True))
        return np.asarray(self.strength * (blended + self.offset), np.float32)

    def score_label(self, label: int, answers: Sequence[int], losses: Sequence[float]) -> None:
        """Record how the frozen model and each ensemble did on a label before learning it."""
        self.labels += 1
        self._detector.update(answers[0] != label)
        if self._detector.drift_detected:
            # The news or the labelers have changed, so the old record no longer applies.
            self._drifts += 1
            self._losses = [0.0] * len(NAMES)
            self._accuracies = [metrics.Accuracy() for _ in NAMES]
        for index, accuracy in enumerate(self._accuracies):
            accuracy.update(label, answers[index])
            self._losses[index] = _MEMORY * self._losses[index] + losses[index]

    def review(self, corrections: Sequence[Floats], doubted_share: float) -> None:
        """Set the blend, given each ensemble's corrections of the reference set.

        `doubted_share` is the share of what they learned that came from doubted labelers.
        """
        frozen_loss, *ensemble_losses = self._losses
        self.weights = softmax(-_SHARPNESS * np.array([ensemble_losses]))[0].astype(np.float32)
        self.strength, self.offset = 1.0, np.zeros_like(self.offset)
        harm = max(doubted_share, _harm(min(ensemble_losses), frozen_loss))
        if len(labels := self._reference.labels):
            # Stored by class, as NumPy is slow along rows this short.
            scores = np.asfortranarray(self._reference.scores + self.blend(corrections))
            self.offset = self._centring(scores)
            live = softmax(scores + self.offset)
            harm = max(harm, _harm(_log_loss(live, labels), _log_loss(self._frozen, labels)))
        self.strength = float(np.interp(harm, [_HARMLESS, _HARMFUL], [1, 0]))

    def report(self, doubted_labelers: list[str]) -> GuardReport:
        states: Mapping[float, str] = {0.0: "fallback", 1.0: "learning"}
        weights = (self.strength * self.weights).tolist()
        return GuardReport(
            state=states.get(self.strength, "damped") if self.labels else "frozen",  # type: ignore[arg-type]
            labels=self.labels,
            weights={name: round(each, 3) for name, each in zip(NAMES[1:], weights, strict=True)},
            label_accuracy={
                name: round(accuracy.get(), 4)
                for name, accuracy in zip(NAMES, self._accuracies, strict=True)
            },
            drifts=self._drifts,
            doubted_labelers=doubted_labelers,
        )

    def _centring(self, scores: Floats) -> Floats:
        """An offset that keeps the reference set's class shares, as feedback is no fair sample."""
        offset = np.zeros(scores.shape[1])
        wanted = self._frozen.mean(axis=0)
        for _ in range(_CENTRING_ROUNDS):
            chances = softmax(scores + offset)
            spread = (chances * (1 - chances)).mean(axis=0) + 1e-6
            offset += np.clip((wanted - chances.mean(axis=0)) / spread / 2, -1, 1)
        return offset.astype(np.float32)


def _log_loss(chances: Doubles, labels: Ints) -> float:
    return float(-np.log(chances[np.arange(len(labels)), labels] + 1e-9).sum())


def _harm(loss: float, frozen_loss: float) -> float:
    return (loss - frozen_loss) / (frozen_loss + _PRIOR_LOSS)
