# ruff: noqa: N803
# mypy: ignore-errors
"""The members of the ensemble. Each sees every class with the same total weight."""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.exceptions import ConvergenceWarning
from sklearn.naive_bayes import ComplementNB
from sklearn.svm import LinearSVC

from models.ensemble import Floats, Member
from models.fitting.network import fit_network

Labels = NDArray[np.int64]
Fit = Callable[[csr_array, Labels, Floats, int], Member]


def balanced_weights(labels: Labels) -> Floats:
    counts = np.bincount(labels)
    return np.asarray(len(labels) / np.count_nonzero(counts) / counts[labels], np.float32)


def member_scores(member: Member, rows: csr_array) -> Floats:
    hidden = np.maximum(rows @ member.hidden + member.hidden_bias, 0)
    return np.asarray(rows @ member.linear + hidden @ member.output + member.bias)


def linear_member(weights: NDArray[np.floating], bias: NDArray[np.floating]) -> Member:
    features, classes = weights.shape
    return Member(
        weights.astype(np.float32),
        bias.astype(np.float32),
        np.zeros((features, 0), np.float32),
        np.zeros(0, np.float32),
        np.zeros((0, classes), np.float32),
    )


def _from_sklearn(model, rows, labels, weights, classes):
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(rows, labels, sample_weight=weights)
    if classes == 2:
        return linear_member(model.coef_.T * [-0.5, 0.5], model.intercept_ * [-0.5, 0.5])
    return linear_member(model.coef_.T, model.intercept_)


def _svm(rows: csr_array, labels: Labels, weights: Floats, classes: int, C=0.3) -> Member:
    return _from_sklearn(
        LinearSVC(C=C, dual=True, tol=0.05, random_state=0), rows, labels, weights, classes
    )


def _nb_svm(
    rows: csr_array, labels: Labels, weights: Floats, classes: int, C=0.3, alpha=0.1
) -> Member:
    """Wang and Manning's NBSVM (2012): each feature is scaled by its naive Bayes evidence."""
    linear, bias = np.zeros((rows.shape[1], classes)), np.zeros(classes)
    for label in range(classes):
        inside = labels == label
        own, rest = alpha + inside @ rows, alpha + ~inside @ rows
        evidence = np.abs(np.log(own / own.sum() / (rest / rest.sum()))).astype(np.float32)
        scaled = csr_array(
            (rows.data * evidence[rows.indices], rows.indices, rows.indptr), rows.shape
        )
        member = _svm(scaled, inside.astype(np.int64), weights, 2, C)
        linear[:, label], bias[label] = 2 * member.linear[:, 1] * evidence, 2 * member.bias[1]
    return linear_member(linear, bias)


def _complement_bayes(
    rows: csr_array, labels: Labels, weights: Floats, classes: int, alpha=0.1
) -> Member:
    evidence = ComplementNB(alpha=alpha).fit(rows, labels, sample_weight=weights).feature_log_prob_
    return linear_member((evidence - evidence.mean(axis=0)).T, np.zeros(classes))


MEMBERS: dict[str, Fit] = {
    "linear SVM": _svm,
    "naive Bayes SVM": _nb_svm,
    "complement naive Bayes": _complement_bayes,
    "network": partial(fit_network, seed=1),
    "network 2": partial(fit_network, seed=2),
}
