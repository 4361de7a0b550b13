"""The offline ensemble, with its members folded into one network so that scoring is one pass."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.arrays import Doubles, Floats, Ints, SignedBytes
from models.compiled import kernel
from models.features import DIMENSIONS, Features
from models.table import Table

_LEAST_CHANCE = 1e-4  # so that a mixture alone never rules out a class


class Member(NamedTuple):
    """Scores are x @ linear + relu(x @ hidden + hidden_bias) @ output + bias.

    A linear member has no hidden units, and a network's linear part is zero.
    """

    linear: Floats
    bias: Floats
    hidden: Floats
    hidden_bias: Floats
    output: Floats


class Mixture(NamedTuple):
    """Scores that come from dividing each class into parts, such as a risk into its topics.

    A layer over the hidden units gives each part's probability. Those are summed for each class,
    and the logarithms of the sums, times `effect`, are added to the scores.
    """

    output: Floats  # for each hidden unit, a weight for each part
    bias: Floats
    owners: Ints  # each part's class, as a row of `effect`
    effect: Floats

    @classmethod
    def none(cls, units: int, classes: int) -> "Mixture":
        output, effect = np.zeros((units, 0), np.float32), np.zeros((0, classes), np.float32)
        return cls(output, np.zeros(0, np.float32), np.zeros(0, np.int64), effect)

    def scores(self, hidden: Floats) -> Floats:
        """`hidden` has a row for each text, and so does the result."""
        parts = _layer(hidden, self.output, self.bias)
        powers = np.exp(parts - parts.max(axis=1, keepdims=True))
        # Each class's total, and in a last column that of all classes.
        owned = np.eye(len(self.effect), len(self.effect) + 1, dtype=np.float32)[self.owners]
        owned[:, -1] = 1
        totals = _layer(powers, owned, np.zeros(owned.shape[1], np.float32))
        logarithms = np.log(totals[:, :-1] / totals[:, -1:] + np.float32(_LEAST_CHANCE))
        return _layer(logarithms, self.effect, np.zeros(self.effect.shape[1], np.float32))


class Ensemble(NamedTuple):
    """A `Member` over all hashed features, in one byte for each weight, and a `Mixture`."""

    table: Table  # which it may share with the ensembles of other questions
    columns: slice  # its own in the table: one for each class, then each hidden unit
    scales: Floats  # what one step of each column is worth
    offsets: Floats  # the bias of each column
    output: Floats
    mixture: Mixture

    @classmethod
    def pack(
        cls,
        member: Member,
        features: Ints,
        mixture: Mixture | None = None,
        steps: int = 127,
        most_features: int = DIMENSIONS,
    ) -> "Ensemble":
        """Round a member that has a row for each of `features`, to `steps` each side of zero.

        Only the strongest `most_features` keep their weights.
        """
        rows, scales = _rounded(np.hstack([member.linear, member.hidden]), steps)
        strengths = np.square(rows, dtype=np.int32).sum(axis=1)
        rows[np.argsort(strengths, kind="stable")[:-most_features]] = 0
        offsets = np.concatenate([member.bias, member.hidden_bias]).astype(np.float32)
        output = member.output.astype(np.float32)
        mixture = mixture or Mixture.none(*output.shape)
        table, (columns,) = Table.join([(features, rows)])
        return cls(table, columns, scales, offsets, output, mixture)

    def weights(self) -> SignedBytes:
        """Its part of the table, with a row for every feature."""
        return self.table.weights[:, self.columns][self.table.rows]

    def corrected(self, sources: Ints, linear: Floats, bias: Floats) -> "Ensemble":
        """One whose classes have the scores of those at `sources`, plus a linear model's."""
        classes, weights = self.output.shape[1], self.weights()
        rows, scales = _rounded(weights[:, sources] * self.scales[sources] + linear, 127)
        rows = np.hstack([rows, weights[:, classes:]])
        table, (columns,) = Table.join([(np.arange(DIMENSIONS), rows)])
        return Ensemble(
            table,
            columns,
            np.concatenate([scales, self.scales[classes:]]),
            np.concatenate([self.offsets[sources] + bias, self.offsets[classes:]]),
            self.output.take(sources, axis=1),
            self.mixture._replace(effect=self.mixture.effect.take(sources, axis=1)),
        )

    def scores(self, features: Features) -> Floats:
        return self.scores_from(self.table.sums(features))

    def scores_from(self, sums: Floats) -> Floats:
        """The scores of texts, given their sums over the whole table."""
        units, classes = sums[:, self.columns] * self.scales + self.offsets, self.output.shape[1]
        hidden = np.maximum(units[:, classes:], 0)
        scores = units[:, :classes] + _layer(hidden, self.output, np.zeros(classes, np.float32))
        return scores + self.mixture.scores(hidden) if len(self.mixture.owners) else scores


def _rounded(weights: Floats, steps: int) -> tuple[SignedBytes, Floats]:
    """The weights in whole steps, and what a step of each column is worth."""
    scales = (np.maximum(np.abs(weights).max(axis=0), 1e-9) / steps).astype(np.float32)
    return np.rint(weights / scales).astype(np.int8), scales


def fold(members: Sequence[Member], weights: Floats, bias: Floats) -> Member:
    """One member whose scores are the weighted sum of these members' scores, plus `bias`."""
    weighted = list(zip(members, weights, strict=True))
    return Member(
        linear=np.sum([weight * member.linear for member, weight in weighted], axis=0),
        bias=np.sum([weight * member.bias for member, weight in weighted], axis=0) + bias,
        hidden=np.hstack([member.hidden for member in members]),
        hidden_bias=np.concatenate([member.hidden_bias for member in members]),
        output=np.vstack([weight * member.output for member, weight in weighted]),
    )


def softmax(scores: NDArray[np.floating]) -> Doubles:
    powers = np.exp(scores - scores.max(axis=1, keepdims=True), dtype=np.float64)
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))


def log_loss(scores: NDArray[np.floating], labels: Ints) -> float:
    return float(-np.log(softmax(scores)[np.arange(len(labels)), labels] + 1e-9).sum())


@kernel
def _layer(inputs: Floats, weights: Floats, bias: Floats) -> Floats:
    """`inputs @ weights + bias`. BLAS would round a text's sums by the size of its batch."""
    texts = len(inputs)
    outputs = np.empty((texts, len(bias)), np.float32)
    # The innermost loop runs across the texts, as only that is long enough to vectorise.
    across = np.empty((len(weights) + 1, texts), np.float32)
    for unit in range(len(weights)):
        for text in range(texts):
            across[unit, text] = inputs[text, unit]
    total = across[-1]
    for column in range(len(bias)):
        for text in range(texts):
            total[text] = bias[column]
        for unit in range(len(weights)):
            weight = weights[unit, column]
            for text in range(texts):
                total[text] += across[unit, text] * weight
        for text in range(texts):
            outputs[text, column] = total[text]
    return outputs
