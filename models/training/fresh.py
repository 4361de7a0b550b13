"""Fit an ensemble from nothing."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from models.arrays import Floats, Ints
from models.classifier import Reference
from models.ensemble import Ensemble, Member, Mixture, fold, softmax
from models.features import Reader
from models.text import Text
from models.training.blend import fit_blend
from models.training.holdout import Task, reference_rows
from models.training.members import (
    MEMBERS,
    balanced_weights,
    fit_mixture,
    hidden_units,
    member_scores,
)
from models.training.network import fit_network
from models.training.rows import as_features, read_matrix, with_fields_hidden

# Called with the steps done and the steps in all.
Progress = Callable[[int, int], None]

_SURE_GUESS = 0.6  # a text with no answer is learned from when a teacher is this sure of one
_TEXTS_PER_HOLDER = 30_000  # among more texts, a feature must be in more of them to get weights
_MOST_FEATURES = 160_000  # that keep their weights; the weakest change almost no answer
_STEPS = 24  # of a weight; finer ones score no better, and compress to twice the size


class Fitted(NamedTuple):
    ensemble: Ensemble
    reference: Reference
    # Which example each reference row is. Those past the last came from the starting model.
    reference_examples: Ints
    members: dict[str, float]
    parents: Mapping[str, str] = {}  # for each class that was added, the one it was taken for


class Corpus(NamedTuple):
    """Texts as features: a row for each, and then rows for barer views of them."""

    size: int
    matrix: csr_array
    owners: Ints  # the text of each row
    columns: Ints  # the features that get weights

    @classmethod
    def read(cls, texts: Sequence[Text], reader: Reader) -> "Corpus":
        views, owners = with_fields_hidden(texts)
        matrix = read_matrix(reader, views)
        holders = np.bincount(matrix[: len(texts)].indices)
        columns = np.flatnonzero(holders > min(2, len(texts) // _TEXTS_PER_HOLDER))
        return cls(len(texts), matrix, owners, columns)


def fit_fresh(
    corpus: Corpus,
    task: Task,
    teacher: Callable[[Ints], Floats] | None,
    topics: Ints | None,
    progress: Progress,
) -> Fitted:
    """Fit without the held-out examples, to weigh and calibrate the members; then with them.

    The corpus begins with the examples. Texts that have no answer get one from `teacher`, which
    scores the texts at some rows, or else from a first model. With each text's topic in `topics`,
    or -1, the last member is a mixture.
    """
    size, matrix, owners, columns = corpus
    rows, classes = matrix[:, columns], len(task.classes)
    labels = np.concatenate([task.labels, np.full(size - len(task.labels), -1)])
    unanswered = np.flatnonzero(labels < 0)
    steps = iter(range(total := (len(task.folds) + 1) * len(MEMBERS)))

    def fit_without(held: Ints) -> tuple[list[Member], Mixture | None]:
        known = labels.copy()
        known[held] = -1

        def fit(method: Callable[..., Member], **options: float) -> Member:
            used = np.flatnonzero(known[owners] >= 0)
            answers = known[owners[used]]
            return method(rows[used], answers, balanced_weights(answers), classes, **options)

        if len(unanswered):
            if teacher:
                guesses = teacher(unanswered)
            else:
                guesses = member_scores(fit(fit_network, seed=0, dropout=0.4), rows[unanswered])
            sure = softmax(guesses).max(axis=1) > _SURE_GUESS
            known[unanswered] = np.where(sure, guesses.argmax(axis=1), -1)
        members = []
        for method in MEMBERS.values():
            progress(next(steps), total)
            members.append(fit(method))
        if topics is None:
            return members, None
        used = np.flatnonzero(known[owners] >= 0)
        last, mixture = fit_mixture(rows[used], known[owners[used]], topics[owners[used]], classes)
        return [*members, last], mixture

    def held_out_scores(held: Ints, part: Ints) -> list[Floats]:
        members, mixture = fit_without(held)
        scores = [member_scores(member, rows[part]) for member in members]
        if mixture:
            scores[-1] = mixture.scores(hidden_units(members[-1], rows[part]))
        return scores

    # Every view of a held-out example is scored, so that bare headlines are calibrated too.
    scored = [np.flatnonzero(np.isin(owners, held)) for held in task.folds]
    scores = np.hstack(list(map(held_out_scores, task.folds, scored)))
    places = np.concatenate(scored)
    weights, bias = fit_blend(scores, labels[owners[places]])
    whole = np.flatnonzero(places < size)
    kept = whole[reference_rows(labels[places[whole]])]
    reference = Reference(
        as_features(matrix[places[kept]]),
        labels[places[kept]],
        np.tensordot(weights, scores[:, kept], 1) + bias,
    )
    ensemble = _packed(*fit_without(places[:0]), weights, bias, columns)
    named = zip([*MEMBERS, "mixture over topics"], weights.tolist(), strict=False)
    return Fitted(ensemble, reference, places[kept], {name: round(each, 4) for name, each in named})


def _packed(
    members: list[Member], mixture: Mixture | None, weights: Floats, bias: Floats, columns: Ints
) -> Ensemble:
    whole = fold(members, weights, bias)
    if mixture:  # its hidden units are the last
        output = np.pad(mixture.output, [(len(whole.output) - len(mixture.output), 0), (0, 0)])
        mixture = mixture._replace(output=output, effect=weights[-1] * mixture.effect)
    return Ensemble.pack(whole, columns, mixture, _STEPS, _MOST_FEATURES)
