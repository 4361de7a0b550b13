"""Text to probabilities on one core: the default model beside its peers, in batches of 500.

    python -m benchmarks.scoring_speed TRAIN TEXTS

The peers are trained on TRAIN. Short items are the titles, summaries and URLs of TEXTS; a full
article adds twenty of its summaries as a body. Each peer gets the cheapest preparation that it
accepts, and the classifiers take turns, so that noise falls on all alike. See classifiers.py for
the peers' installation.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from benchmarks.classifiers import (
    fit_fasttext,
    fit_hashing_pipeline,
    fit_vowpal_wabbit,
    prose,
    read_examples,
    shuffled,
)
from models.data.examples import as_item
from models.data.rows import read_rows
from models.ensemble import softmax
from models.model import Model
from models.text import Item, batches

ROUNDS = 5


def line(text: Item) -> str:
    return prose(text).lower().replace("\n", " ")


def measure(name: str, texts: Sequence[Item], methods: dict[str, Callable]) -> None:
    best = dict.fromkeys(methods, float("inf"))
    for _ in range(ROUNDS):
        for method, run in methods.items():
            began = time.process_time()
            for batch in batches(texts):
                run(batch)
            best[method] = min(best[method], time.process_time() - began)
    size = sum(len(prose(text)) for text in texts) // len(texts)
    print(f"\n{len(texts):,} {name} of {size:,} characters")
    for method, seconds in best.items():
        ratio = "" if method == "bankwire" else f"bankwire is {seconds / best['bankwire']:.1f}x"
        print(f"{method:16}{len(texts) / seconds:10,.0f} a second   {ratio}", flush=True)


def main(training_file: Path, texts_file: Path) -> None:
    training = read_examples(training_file)
    model, fasttext = Model.load(), fit_fasttext(training, dimensions=10)
    wabbit, pipeline = fit_vowpal_wabbit(training), fit_hashing_pipeline(training)
    methods = {
        "bankwire": lambda batch: softmax(model.scores(model.read(batch).features)),
        "fastText": lambda batch: fasttext.predict([line(text) for text in batch], k=-1),
        "Vowpal Wabbit": lambda batch: [
            wabbit.predict("| " + line(text).replace("|", " ").replace(":", " ")) for text in batch
        ],
        "scikit-learn": lambda batch: pipeline.predict_proba(map(prose, batch)),
    }
    items = [as_item(row) for row in read_rows(texts_file)]
    short = shuffled([Item(i.title, i.summary, url=i.url) for i in items if i.summary])[:20_000]
    measure("short items", short, methods)
    full = [
        Item(
            first.title, first.summary, " ".join(i.summary for i in short[at : at + 20]), first.url
        )
        for at, first in list(enumerate(short))[::20]
    ]
    measure("full articles", full, methods)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path)
    parser.add_argument("texts", type=Path)
    arguments = parser.parse_args()
    main(arguments.train, arguments.texts)
