"""Online bagging and boosting against their batch counterparts, on categorical tables.

python -m benchmarks.oza_uci TABLE.csv...

Each cell becomes a `column=value` token. Accuracy is by 5-fold cross-validation; the online
ensembles see each training row once. All four have ten linear members.
"""

import csv
import sys
from pathlib import Path

import numpy as np
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold

from models.online.ensembles import OzaBagging, OzaBoosting


def online(kind, rows, labels, train, test):
    learner = kind(sorted(set(labels)))
    for at in np.random.default_rng(0).permutation(train):
        learner.learn_one(rows[at], labels[at])
    return np.mean([learner.predict_one(rows[at]) == labels[at] for at in test])


def compare(path):
    with path.open(newline="", encoding="utf-8") as file:
        table = list(csv.DictReader(file))
    labels = np.array([row.pop("label") for row in table])
    # Rows have unit length, as articles' do.
    rows = [{f"{name}={value}": len(row) ** -0.5 for name, value in row.items()} for row in table]
    matrix = DictVectorizer(sparse=False).fit_transform(rows)
    scores = []
    for train, test in KFold(5, shuffle=True, random_state=0).split(matrix):
        # AdaBoost's weights sum to one, so its members need a larger C for the same penalty.
        batch = (
            BaggingClassifier(
                LogisticRegression(C=100, solver="newton-cholesky"), 10, random_state=0
            ),
            AdaBoostClassifier(
                LogisticRegression(C=100 * len(train), solver="newton-cholesky"), n_estimators=10
            ),
        )
        fold = []
        for kind, peer in zip((OzaBagging, OzaBoosting), batch, strict=True):
            fold.append(online(kind, rows, labels, train, test))
            fold.append(peer.fit(matrix[train], labels[train]).score(matrix[test], labels[test]))
        scores.append(fold)
    print(f"{path.parent.name:<20}{len(rows):>6}", *(f"{s:>14.1%}" for s in np.mean(scores, 0)))


if __name__ == "__main__":
    columns = ("online bagging", "batch", "online boosting", "batch")
    print(f"{'':<20}{'rows':>6}", *(f"{name:>14}" for name in columns))
    for name in sys.argv[1:]:
        compare(Path(name))
