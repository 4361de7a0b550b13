# mypy: ignore-errors
"""A network with one hidden layer, trained on sparse rows.

scikit-learn's MLPClassifier updates every weight at every step, which takes hours over hashed
features. This touches only the rows of the features that an example has.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from models.compiled import kernel
from models.ensemble import Floats, Member


def fit_network(
    rows: csr_array,
    labels: NDArray[np.int64],
    weights: Floats,
    classes: int,
    *,
    seed: int,
    units: int = 30,
    epochs: int = 4,
    dropout: float = 0.4,
    rate: float = 0.1,
    smoothing: float = 0.02,
    init: float = 0.02,
    out_rate: float = 0.002,
) -> Member:
    random = np.random.default_rng(seed)
    member = Member(
        linear=np.zeros((rows.shape[1], classes), np.float32),
        bias=np.zeros(classes, np.float32),
        hidden=np.zeros((rows.shape[1], units), np.float32),
        hidden_bias=np.full(units, 0.1, np.float32),
        output=random.normal(0, units**-0.5, (units, classes)).astype(np.float32),
    )
    epochs = max(epochs, min(50, 60_000 // len(labels)))
    order = np.concatenate([random.permutation(len(labels)) for _ in range(epochs)])
    _descend(
        rows.indptr,
        rows.indices,
        rows.data,
        labels,
        weights,
        order,
        member,
        dropout,
        rate,
        smoothing,
        init,
        out_rate,
        seed,
    )
    return member


@kernel
def _descend(
    indptr,
    indices,
    values,
    labels,
    weights,
    order,
    member,
    dropout,
    rate,
    smoothing,
    init,
    out_rate,
    seed,
):
    _, bias, hidden, hidden_bias, output = member
    units, classes = output.shape
    np.random.seed(seed)
    history = np.full(len(hidden), init, np.float32)
    kept = np.empty(np.diff(indptr).max(), np.int64)
    active, slope = np.empty(units, np.float32), np.empty(units, np.float32)
    error = np.empty(classes, np.float32)
    boost = np.float32(1 / (1 - dropout))
    for step, row in enumerate(order):
        fading = 1 - step / len(order)
        count = 0
        for at in range(indptr[row], indptr[row + 1]):
            kept[count] = at
            count += np.random.random() >= dropout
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
        error /= error.sum()
        error -= smoothing / classes
        error[labels[row]] -= 1 - smoothing
        error *= weights[row]
        size = 0.0
        for unit in range(units):
            slope[unit] = 0
            if active[unit] > 0:
                for label in range(classes):
                    slope[unit] += error[label] * output[unit, label]
                    output[unit, label] -= out_rate * fading * error[label] * active[unit]
            hidden_bias[unit] -= out_rate * fading * slope[unit]
            size += slope[unit] ** 2
        for label in range(classes):
            bias[label] -= out_rate * fading * error[label]
        for at in kept[:count]:
            feature, value = np.uint32(indices[at]), values[at] * boost
            history[feature] += value * value * size
            stride = np.float32(rate * fading * value / np.sqrt(history[feature]))
            for unit in range(units):
                hidden[feature, unit] -= stride * slope[unit]
