"""The members of the ensemble. Each sees every class with the same total weight."""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from models.arrays import Floats, Ints
from models.ensemble import Member, Mixture
from models.training.network import fit_network

_SMOOTHING = 0.1  # added to each feature's count by naive Bayes
_MIXTURE_UNITS, _HEAVIEST = 29, 30


def balanced_weights(labels: Ints) -> Floats:
    counts = np.bincount(labels)
    return np.asarray(len(labels) / np.count_nonzero(counts) / counts[labels], np.float32)


def hidden_units(member: Member, rows: csr_array) -> Floats:
    return np.asarray(np.maximum(rows @ member.hidden + member.hidden_bias, 0), np.float32)


def member_scores(member: Member, rows: csr_array) -> Floats:
    return np.asarray(
        rows @ member.linear + hidden_units(member, rows) @ member.output + member.bias
    )


def fit_mixture(
    rows: csr_array, labels: Ints, topics: Ints, classes: int
) -> tuple[Member, Mixture]:
    """A network that learns each pair of topic and class, as bad news differs from topic to topic.

    The member holds its hidden layer, and adds nothing to the scores itself.
    """
    pairs, parts = np.unique(topics * classes + labels, return_inverse=True)
    # Halfway to balanced, as some pairs are very rare.
    weights = np.sqrt(balanced_weights(parts))
    weights = np.minimum(weights / weights.mean(), _HEAVIEST)
    network = fit_network(
        rows, parts, weights, len(pairs), seed=3, dropout=0.4, units=_MIXTURE_UNITS
    )
    member = linear_member(np.zeros((rows.shape[1], classes)), np.zeros(classes))._replace(
        hidden=network.hidden,
        hidden_bias=network.hidden_bias,
        output=np.zeros((_MIXTURE_UNITS, classes), np.float32),
    )
    effect = np.eye(classes, dtype=np.float32)
    return member, Mixture(network.output, network.bias, pairs % classes, effect)


def linear_member(weights: NDArray[np.floating], bias: NDArray[np.floating]) -> Member:
    features, classes = weights.shape
    return Member(
        weights.astype(np.float32),
        bias.astype(np.float32),
        np.zeros((features, 0), np.float32),
        np.zeros(0, np.float32),
        np.zeros((0, classes), np.float32),
    )


def _svm(rows: csr_array, labels: Ints, weights: Floats, classes: int) -> Member:
    # Small sets scored best when fitted more closely.
    svm = LinearSVC(C=np.clip(40_000 / len(labels), 0.6, 3), dual=True, tol=0.05, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        svm.fit(rows, labels, sample_weight=weights)
    sides = [-1, 1] if classes == 2 else 1  # scikit-learn gives two classes one column
    return linear_member(svm.coef_.T * sides, svm.intercept_ * sides)


def _naive_bayes_svm(rows: csr_array, labels: Ints, weights: Floats, classes: int) -> Member:
    """After Wang and Manning (2012): each feature is scaled by its naive Bayes evidence."""
    linear, bias = np.zeros((rows.shape[1], classes)), np.zeros(classes)
    for label in range(classes):
        inside = labels == label
        own, rest = _SMOOTHING + inside @ rows, _SMOOTHING + ~inside @ rows
        evidence = np.abs(np.log(own / own.sum() / (rest / rest.sum())))
        values = rows.data * evidence[rows.indices]
        scaled = csr_array((values, rows.indices, rows.indptr), rows.shape)
        member = _svm(scaled, inside.astype(np.int64), weights, 2)
        linear[:, label], bias[label] = member.linear[:, 1] * evidence, member.bias[1]
    return linear_member(linear, bias)


MEMBERS: dict[str, Callable[[csr_array, Ints, Floats, int], Member]] = {
    "linear SVM": _svm,
    "naive Bayes SVM": _naive_bayes_svm,
    "network, light dropout": partial(fit_network, seed=1, dropout=0.3),
    "network, heavy dropout": partial(fit_network, seed=2, dropout=0.55),
}
