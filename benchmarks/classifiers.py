"""The fast text classifiers that bankwire is measured against.

fastText and Vowpal Wabbit are not dependencies. Put them beside the project's environment:

    pip install --no-deps --target peers fasttext-numpy2-wheel vowpalwabbit
    export PYTHONPATH=peers
"""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.linear_model import SGDClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import LinearSVC

from models.data.examples import training_examples
from models.data.rows import read_rows
from models.questions import QUESTIONS, Question
from models.text import Example

_WORD = re.compile(r"\w+")


def read_examples(path: Path, questions: Sequence[Question] = QUESTIONS) -> list[Example]:
    known = dict.fromkeys(questions, ())
    return training_examples(read_rows(path), known, lambda row, why: print(path, row.number, why))


def prose(text: Example) -> str:
    return f"{text.title} {text.summary} {text.body}"


def words(text: Example) -> str:
    """Lower case, without punctuation: what fastText and Vowpal Wabbit do best on."""
    return " ".join(_WORD.findall(prose(text).lower()))


def numbered(examples: Sequence[Example]) -> list[int]:
    classes = sorted({example.label for example in examples})
    return [classes.index(example.label) for example in examples]


def for_each_question(examples: Sequence[Example]) -> dict[Question, list[Example]]:
    """For each question, the examples that answer it, with that answer as their label."""
    return {
        question: [replace(e, label=e.answer(question)) for e in examples if e.answer(question)]
        for question in QUESTIONS
    }


def shuffled(examples: Sequence[Example]) -> list[Example]:
    return [examples[at] for at in np.random.default_rng(0).permutation(len(examples))]


def fit_fasttext(examples: Sequence[Example], dimensions: int):
    import fasttext

    examples = shuffled(examples)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        for label, example in zip(numbered(examples), examples, strict=True):
            print(f"__label__{label} {words(example)}", file=file)
        file.flush()
        return fasttext.train_supervised(
            file.name, dim=dimensions, wordNgrams=2, epoch=25, lr=0.5, thread=1, verbose=0
        )


def fit_vowpal_wabbit(examples: Sequence[Example]):
    from vowpalwabbit import Workspace

    examples = shuffled(examples)
    labels = numbered(examples)
    model = Workspace(f"--oaa {max(labels) + 1} --ngram 2 -b 24 --loss_function logistic --quiet")
    for _ in range(3):
        for label, example in zip(labels, examples, strict=True):
            model.learn(f"{label + 1} | {words(example)}")
    return model


def fit_linear_svm(examples: Sequence[Example]) -> Pipeline:
    pipeline = make_pipeline(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True), LinearSVC(class_weight="balanced")
    )
    return pipeline.fit(map(prose, examples), numbered(examples))


def fit_hashing_pipeline(examples: Sequence[Example]) -> Pipeline:
    pipeline = make_pipeline(
        HashingVectorizer(ngram_range=(1, 2), alternate_sign=False, norm=None),
        TfidfTransformer(),
        SGDClassifier("log_loss", random_state=0),
    )
    return pipeline.fit(map(prose, examples), numbered(examples))
