"""What resampling before the split does to the figures of Dogra et al. (2022).

python -m benchmarks.resampling_leak LABELLED_TEXTS

This is the mistake that `bankwire compare` can't make: copies and blends of test items end up in
training. Set it beside `bankwire compare LABELLED_TEXTS --preset dogra --protocol split`.
"""

import sys

from sklearn.metrics import accuracy_score, f1_score

from models.data.rows import read_rows
from models.lab.comparison import PROTOCOLS, seeded
from models.lab.datasets import text_dataset
from models.lab.features import ngrams
from models.lab.methods import LEARNERS, SAMPLERS

if __name__ == "__main__":
    data = text_dataset(list(read_rows(sys.argv[1])), print)
    matrix = ngrams().fit_transform(data.inputs)
    print(f"{'Resampled, then split':<28}{'accuracy':>10}{'macro-F1':>10}")
    for sampler in ("smote", "over"):
        rows, labels = seeded(SAMPLERS[sampler], 0).fit_resample(matrix, data.labels)
        train, test = next(PROTOCOLS["split"](0).split(rows, labels))
        for learner in ("random-forest", "balanced-bagging"):
            model = seeded(LEARNERS[learner], 0).fit(rows[train], labels[train])
            pair = labels[test], model.predict(rows[test])
            accuracy, f1 = accuracy_score(*pair), f1_score(*pair, average="macro")
            print(f"{learner + ', ' + sampler:<28}{accuracy:>10.3f}{f1:>10.3f}", flush=True)
