"""Decides how much of each ensemble's correction is used, from none to all of it.

Labels say which ensemble is better. They can't say whether the labeler is right, so the guard
also scores the model's held-out reference set.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from models.arrays import Doubles, Flags, Floats
from models.classifier import Reference
from models.compiled import best, kernel
from models.ensemble import log_loss, softmax
from models.online.drift import DriftDetector
from models.online.kernels import Examples, softmax_in_place
from models.online.report import GuardReport

NAMES = ("frozen", "bagging", "boosting")

_MEMORY = 0.995
_SHARPNESS = 0.2
# Strength fades from 1 to 0 between the two ends of each range.
_LOSS_RISE = (0.1, 0.3)  # as a share of the frozen model's log loss
_CARELESS_SHARE = (0.3, 0.4)
# Labels are one-sided, from 0 to 1, as this much of their push goes in a single direction.
_ONE_SIDED = (0.5, 0.8)
_PRIOR_LOSS = 30.0  # so that a few labels or reference items prove nothing
_CENTRING_ROUNDS = 4


class Guard:
    def __init__(self, reference: Reference) -> None:
        self._reference = reference if reference.beats_guessing() else None
        self._shares = softmax(reference.scores).mean(axis=0) if self._reference else 0.0
        self._reference_loss = log_loss(reference.scores, reference.labels)
        # For each of `NAMES`, on labels since the last drift: its recent loss, and its hits.
        self._losses, self._hits = self._record = np.zeros((2, len(NAMES)))
        # Recent labels less the frozen model's probabilities: their sum, and that of their sizes.
        self._push, self._push_size = np.zeros((2, reference.scores.shape[1]))
        self._detector = DriftDetector()
        self._drifts = self._drifted_at = self.labels = 0
        self.strength, self.one_sided = 1.0, 0.0
        self.weights = np.full(len(NAMES) - 1, 1 / (len(NAMES) - 1), np.float32)
        self.offset = np.zeros(reference.scores.shape[1], np.float32)

    def blend(self, corrections: Sequence[Floats]) -> Floats:
        """What to add to the frozen scores, given the corrections of bagging and boosting."""
        blended = sum(weight * each for weight, each in zip(self.weights, corrections, strict=True))
        return np.asarray(self.strength * (blended + self.offset), np.float32)

    def record(self, examples: Examples, *corrections: Floats) -> None:
        """Score the frozen model and each ensemble on labels, as they were before learning them."""
        is_wrong, first = _add_pushes(examples, self._push, self._push_size), 0
        # When the news or the labelers change, the record no longer applies.
        for first in self._detector.add(is_wrong.tolist()):
            self._drifts, self._drifted_at = self._drifts + 1, self.labels + first
            self._record[:] = 0
        _score(examples, first, corrections, self._losses, self._hits)
        self.labels += len(examples.labels)

    def review(self, corrections: Sequence[Floats], careless_share: float) -> None:
        """Set the blend, given each ensemble's corrections of the reference set."""
        frozen_loss, ensemble_losses = self._losses[0], self._losses[1:]
        self.weights = softmax(-_SHARPNESS * ensemble_losses[None])[0].astype(np.float32)
        self.strength, self.offset = 1.0, np.zeros_like(self.offset)
        rise = _rise(ensemble_losses.min(), frozen_loss)
        net_push = np.abs(self._push).sum() / (self._push_size.sum() + 1e-9)
        self.one_sided = float(np.interp(net_push, _ONE_SIDED, [0, 1]))
        if reference := self._reference:
            # Stored by class, as NumPy is slow along rows this short.
            scores = np.asfortranarray(reference.scores + self.blend(corrections))
            if self.one_sided:
                self.offset = self.one_sided * self._centring(scores)
            loss = log_loss(scores + self.offset, reference.labels)
            rise = max(rise, _rise(loss, self._reference_loss))
        limits = ((rise, _LOSS_RISE), (careless_share, _CARELESS_SHARE))
        self.strength = min(float(np.interp(harm, ends, [1, 0])) for harm, ends in limits)

    def report(self, doubted_labelers: list[str]) -> GuardReport:
        states: Mapping[float, str] = {0.0: "fallback", 1.0: "learning"}
        weights = (self.strength * self.weights).tolist()
        accuracies = self._hits / max(1, self.labels - self._drifted_at)
        return GuardReport(
            state=states.get(self.strength, "damped") if self.labels else "frozen",  # type: ignore[arg-type]
            labels=self.labels,
            weights={name: round(each, 3) for name, each in zip(NAMES[1:], weights, strict=True)},
            label_accuracy=dict(zip(NAMES, accuracies.round(4).tolist(), strict=True)),
            drifts=self._drifts,
            doubted_labelers=doubted_labelers,
        )

    def _centring(self, scores: Floats) -> Floats:
        """An offset that keeps the reference set's class shares."""
        offset = np.zeros(scores.shape[1])
        for _ in range(_CENTRING_ROUNDS):
            chances = softmax(scores + offset)
            spread = (chances * (1 - chances)).mean(axis=0) + 1e-6
            offset += np.clip((self._shares - chances.mean(axis=0)) / spread / 2, -1, 1)
        return offset.astype(np.float32)


@kernel
def _score(
    examples: Examples, first: int, corrections: tuple[Floats, ...], losses: Doubles, hits: Doubles
) -> None:
    """Add the labels from `first` on to the loss and the hits of the frozen model and the rest."""
    chances = np.empty(examples.scores.shape[1])
    for row in range(first, len(examples.labels)):
        label = examples.labels[row]
        for model in range(len(losses)):
            for each in range(len(chances)):
                chances[each] = examples.scores[row, each]
                chances[each] += corrections[model - 1][row, each] if model else 0
            softmax_in_place(chances)
            surprise = -np.log(chances[label] + 1e-3)
            losses[model] = _MEMORY * losses[model] + examples.beliefs[row] * surprise
            hits[model] += best(chances) == label


@kernel
def _add_pushes(examples: Examples, push: Doubles, size: Doubles) -> Flags:
    """Add how each label differs from the frozen model. Returns which of them it got wrong."""
    is_wrong, chances = np.empty(len(examples.labels), np.bool_), np.empty(len(push))
    for row, label in enumerate(examples.labels):
        for each in range(len(chances)):
            chances[each] = examples.scores[row, each]
        softmax_in_place(chances)
        is_wrong[row] = best(chances) != label
        for each, chance in enumerate(chances):
            residual = examples.beliefs[row] * ((each == label) - chance)
            push[each] = _MEMORY * push[each] + residual
            size[each] = _MEMORY * size[each] + abs(residual)
    return is_wrong


def _rise(loss: float, frozen_loss: float) -> float:
    return (loss - frozen_loss) / (frozen_loss + _PRIOR_LOSS)
