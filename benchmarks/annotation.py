"""`annotate` beside its SVM alone and scikit-learn's self-training, on the same features.

python -m benchmarks.annotation LABELLED_TEXTS...
python -m benchmarks.annotation --sentivent train.csv test.csv

A random share of each class keeps its labels, and the rest are scored. Figures are the mean of
three draws. With --sentivent, event types become AnnoFin's ten classes, and a sentence is kept if
all its types map to one class.
"""

import argparse
import warnings

import numpy as np
from msgspec.structs import replace
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import accuracy_score, f1_score
from sklearn.semi_supervised import SelfTrainingClassifier
from sklearn.svm import LinearSVC

from models.data.rows import read_rows
from models.lab.annotation import OPEN, annotate, shared_features, svm_scores
from models.lab.datasets import text_dataset

DRAWS = 3
ANNOFIN = {
    "Accounting": ["FinancialReport"],
    "Cost": ["Expense"],
    "Employee": ["Employment"],
    "Financing": ["Financing", "Dividend"],
    "Sales": ["SalesVolume", "Revenue"],
    "Investments": ["Investment", "Merger/Acquisition"],
    "Operations": ["Facility", "Product/Service"],
    "Profit": ["Profit/Loss"],
    "Regulations": ["Legal"],
    "Irrelevant": ["NoEvent"],
}


def in_ten_classes(rows):
    names = {event: name for name, events in ANNOFIN.items() for event in events}
    for row in rows:
        found = {names.get(event) for event in row.fields["label"].split(";")}
        if len(found) == 1 and None not in found:
            yield replace(row, fields=row.fields | {"label": found.pop()})


def partly(labels, share, seed):
    """Three of each class at least, which self-training's calibration needs."""
    given, random = np.full(len(labels), OPEN), np.random.default_rng(seed)
    for label in np.unique(labels):
        own = random.permutation(np.flatnonzero(labels == label))
        given[own[: max(3, round(share * len(own)))]] = label
    return given


def trial(data, rows, given):
    rest = given == OPEN
    ours = annotate(data.inputs, ["" if at == OPEN else data.classes[at] for at in given]).values()
    svm = LinearSVC(C=0.6, class_weight="balanced", dual=True, tol=0.05, random_state=0)
    self_training = SelfTrainingClassifier(CalibratedClassifierCV(svm, cv=3, ensemble=False))
    with warnings.catch_warnings(action="ignore"):
        self_training.fit(rows, given)
    figures = []
    for answers in (
        [data.classes.index(each.label) for each in ours],
        svm_scores(rows, given)[rest].argmax(axis=1),
        self_training.predict(rows[rest]),
    ):
        pair = data.labels[rest], answers
        figures += accuracy_score(*pair), f1_score(*pair, average="macro")
    return [*figures, np.mean([each.confidence for each in ours])]


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("files", nargs="+")
    parser.add_argument("--sentivent", action="store_true")
    options = parser.parse_args()
    read = (row for file in options.files for row in read_rows(file))
    data = text_dataset(list(in_ten_classes(read) if options.sentivent else read), print)
    rows = shared_features(data.inputs)
    sizes = np.bincount(data.labels)
    print(f"{sizes.sum():,} texts, {len(sizes)} classes, largest {sizes.max() / sizes.sum():.1%}")
    print("accuracy / macro-F1: annotate, SVM alone, self-training; annotate's mean confidence")
    for share in (0.05, 0.3, 0.5):
        draws = [trial(data, rows, partly(data.labels, share, seed)) for seed in range(DRAWS)]
        line = "{:>4.0%}   {:.3f} / {:.3f}   {:.3f} / {:.3f}   {:.3f} / {:.3f}   {:.3f}"
        print(line.format(share, *np.mean(draws, axis=0)), flush=True)
