"""A network with one hidden layer, trained on sparse rows.

scikit-learn's MLPClassifier updates every weight at every step, which is far too slow over hashed
features. This touches only the weights of the features that an example has.
"""

import numpy as np
from scipy.sparse import csr_array

from models.arrays import Floats, Ints, Ints32
from models.compiled import kernel
from models.ensemble import Member

_MIN_UNITS = 14  # wider scored no better on four classes, and width costs speed
_EPOCHS, _MAX_EPOCHS, _MIN_STEPS = 5, 50, 100_000
_FEATURE_RATE, _DENSE_RATE, _FIRST_HISTORY = 0.25, 0.002, 0.1
_SMOOTHING = 0.01


def fit_network(
    rows: csr_array,
    labels: Ints,
    weights: Floats,
    classes: int,
    *,
    seed: int,
    dropout: float,
    units: int = 0,
) -> Member:
    """`dropout` is the share of an example's features that each step leaves out."""
    random = np.random.default_rng(seed)
    units = units or int(np.clip(classes + 5, _MIN_UNITS, 48))
    member = Member(
        linear=np.zeros((rows.shape[1], classes), np.float32),
        bias=np.zeros(classes, np.float32),
        hidden=np.zeros((rows.shape[1], units), np.float32),
        hidden_bias=np.full(units, 0.1, np.float32),
        output=random.normal(0, units**-0.5, (units, classes)).astype(np.float32),
    )
    epochs = np.clip(_MIN_STEPS // len(labels), _EPOCHS, _MAX_EPOCHS)
    order = np.concatenate([random.permutation(len(labels)) for _ in range(epochs)])
    _descend(member, rows.indptr, rows.indices, rows.data, labels, weights, order, dropout, random)
    return member


@kernel
def _descend(
    member: Member,
    indptr: Ints32,
    indices: Ints32,
    values: Floats,
    labels: Ints,
    weights: Floats,
    order: Ints,
    dropout: float,
    random: np.random.Generator,
) -> None:
    """Gradient descent on log loss, with an AdaGrad rate for each feature, fading to zero."""
    _, bias, hidden, hidden_bias, output = member
    units, classes = output.shape
    history = np.full(len(hidden), _FIRST_HISTORY, np.float32)
    kept = np.empty(np.diff(indptr).max(), np.int64)
    active, slope = np.empty(units, np.float32), np.empty(units, np.float32)
    error = np.empty(classes, np.float32)
    boost = np.float32(1 / (1 - dropout))
    for step, row in enumerate(order):
        count = 0
        for at in range(indptr[row], indptr[row + 1]):
            kept[count] = at
            count += random.random() >= dropout

        active[:] = hidden_bias
        for at in kept[:count]:
            feature, value = np.uint32(indices[at]), values[at] * boost
            for unit in range(units):
                active[unit] += value * hidden[feature, unit]
        error[:] = bias
        for unit in range(units):
            active[unit] = max(active[unit], 0)
            for label in range(classes):
                error[label] += active[unit] * output[unit, label]
        error[:] = np.exp(error - error.max())
        error[:] = error / error.sum() - _SMOOTHING / classes
        error[labels[row]] -= 1 - _SMOOTHING
        error *= weights[row]

        fading = 1 - step / len(order)
        rate, steepness = _DENSE_RATE * fading, 0.0
        for label in range(classes):
            bias[label] -= rate * error[label]
        for unit in range(units):
            slope[unit] = 0
            if active[unit] > 0:
                for label in range(classes):
                    slope[unit] += error[label] * output[unit, label]
                    output[unit, label] -= rate * error[label] * active[unit]
            hidden_bias[unit] -= rate * slope[unit]
            steepness += slope[unit] ** 2
        for at in kept[:count]:
            feature, value = np.uint32(indices[at]), values[at] * boost
            history[feature] += value * value * steepness
            stride = np.float32(_FEATURE_RATE * fading * value / np.sqrt(history[feature]))
            for unit in range(units):
                hidden[feature, unit] -= stride * slope[unit]
