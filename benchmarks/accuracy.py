"""Train bankwire and its peers on the same rows, with default settings, and score them.

    python -m benchmarks.accuracy TRAIN TEST [TRAIN TEST ...]

Test rows whose text repeats a training row, links aside, are removed. See classifiers.py for the
peers' installation.
"""

import argparse
import re
import time
from collections.abc import Sequence
from pathlib import Path

from sklearn.metrics import accuracy_score, f1_score

from benchmarks.classifiers import (
    fit_fasttext,
    fit_linear_svm,
    fit_vowpal_wabbit,
    prose,
    read_examples,
    words,
)
from models.text import Example
from models.training.train import train


def bankwire(training: Sequence[Example], test: Sequence[Example]) -> list[int]:
    model = train(training)
    return [model.classes.index(prediction.label) for prediction in model.classify(test)]


def fasttext(training: Sequence[Example], test: Sequence[Example]) -> list[int]:
    labels, _ = fit_fasttext(training, dimensions=50).predict([words(text) for text in test])
    return [int(best.removeprefix("__label__")) for (best,) in labels]


def vowpal_wabbit(training: Sequence[Example], test: Sequence[Example]) -> list[int]:
    model = fit_vowpal_wabbit(training)
    return [model.predict(f"| {words(text)}") - 1 for text in test]


def linear_svm(training: Sequence[Example], test: Sequence[Example]) -> list[int]:
    return list(fit_linear_svm(training).predict(map(prose, test)))


def gist(text: Example) -> str:
    return " ".join(re.sub(r"https?://\S+", "", prose(text)).lower().split())


def compare(training_file: Path, test_file: Path) -> None:
    training, everything = (read_examples(path, ["label"]) for path in (training_file, test_file))
    seen = set(map(gist, training))
    test = [example for example in everything if gist(example) not in seen]
    classes = sorted({example.label for example in training})
    truth = [classes.index(example.label) for example in test]
    print(f"\n{test_file}: {len(test):,} rows, after removing {len(everything) - len(test):,}")
    print(f"{'':16}{'macro-F1':>10}{'accuracy':>10}{'seconds':>9}")
    for method in (bankwire, fasttext, vowpal_wabbit, linear_svm):
        began = time.perf_counter()
        answers = method(training, test)
        print(
            f"{method.__name__:16}{f1_score(truth, answers, average='macro'):10.3f}"
            f"{accuracy_score(truth, answers):10.3f}{time.perf_counter() - began:9.0f}",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="TRAIN TEST")
    files = parser.parse_args().files
    for pair in zip(files[::2], files[1::2], strict=True):
        compare(*pair)
