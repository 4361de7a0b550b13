"""Build on an existing model without its corpus.

A linear correction is fitted on top of the model's scores. The model's reference set is fitted
beside the new examples, so what they don't cover stays as it was.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array, vstack

from models.arrays import Doubles, Floats, Ints
from models.classifier import Classifier, Reference
from models.ensemble import Ensemble, Member, softmax
from models.features import DIMENSIONS
from models.training.fresh import Fitted, Progress
from models.training.holdout import HELD_OUT, Task, reference_rows
from models.training.members import linear_member, member_scores
from models.training.rows import as_features, as_matrix

_PULL = 0.2  # of the correction toward zero
_STEPS = 80


def fit_continued(new: csr_array, task: Task, start: Classifier, progress: Progress) -> Fitted:
    """`new` has a row for each example, and `task` goes on to the reference set of `start`."""
    old, classes, labels = start.reference, task.classes, task.labels
    scores = start.scores(as_features(new))
    # Maps the old classes' scores to the new ones'. A new class begins as the mix of old classes
    # that its examples were taken for, so the correction has only to tell it from those.
    places = np.array([classes.index(name) for name in start.classes])
    widen = np.zeros((len(places), len(classes)), np.float32)
    widen[:, places] = np.eye(len(places))
    added = np.setdiff1d(np.arange(len(classes)), places)
    for label in added:
        widen[:, label] = softmax(scores[labels[: len(scores)] == label]).mean(axis=0)

    matrix = vstack([new, as_matrix(old.features)], "csr")
    before = np.vstack([scores, old.scores]) @ widen
    answered = np.flatnonzero(labels >= 0)
    # A new class has only these rows, however few, so they weigh as much as a reference set.
    boost = np.maximum(1, HELD_OUT / np.bincount(labels[answered])[labels])
    weights = np.where(np.isin(labels, added), boost, 1)
    columns = np.unique(matrix[answered].indices)
    rows = matrix[:, columns]

    def correct(used: Ints) -> Member:
        return _correct(rows[used], labels[used], weights[used], before[used])

    after = before.copy()
    for done, held in enumerate(task.folds):
        progress(done, len(task.folds) + 1)
        after[held] += member_scores(correct(np.setdiff1d(answered, held)), rows[held])
    held = np.concatenate(task.folds)
    kept = held[reference_rows(labels[held])]

    base, correction = start.ensemble.unpack(), correct(answered)
    mixture, linear = start.ensemble.mixture, base.linear @ widen
    linear[columns] += correction.linear
    joined = base._replace(
        linear=linear, bias=base.bias @ widen + correction.bias, output=base.output @ widen
    )
    return Fitted(
        Ensemble.pack(
            joined, np.arange(DIMENSIONS), mixture._replace(effect=mixture.effect @ widen)
        ),
        Reference(as_features(matrix[kept]), labels[kept], after[kept]),
        kept,
        start.info.members | {"linear correction": 1.0},
    )


def _correct(rows: csr_array, labels: Ints, weights: Floats, before: Floats) -> Member:
    """Logistic regression whose scores are added to `before`, which scikit-learn's can't be."""
    shape = (rows.shape[1] + 1, before.shape[1])
    truth = np.eye(shape[1])[labels]

    def loss(flat: Doubles) -> tuple[float, Doubles]:
        linear, bias = flat.reshape(shape)[:-1], flat.reshape(shape)[-1]
        chances = softmax(before + rows @ linear + bias)
        error = (chances - truth) * weights[:, None]
        slope = np.vstack([rows.T @ error, error.sum(axis=0)]).ravel() + _PULL * flat
        surprise = -np.log((chances * truth).sum(axis=1) + 1e-300)
        return weights @ surprise + _PULL * flat @ flat / 2, slope

    options = {"maxiter": _STEPS, "maxcor": 5, "ftol": 1e-4}
    best = minimize(loss, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B", options=options)
    return linear_member(best.x.reshape(shape)[:-1], best.x.reshape(shape)[-1])
