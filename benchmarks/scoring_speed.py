"""Text to probabilities on one core: the shipped model beside fastText, in the same batches.

    python -m benchmarks.scoring_speed TRAIN TEXTS

fastText has a model for each question, trained on TRAIN. Short items are the titles, summaries and
URLs of TEXTS; a full article adds twenty of its summaries as a body. fastText gets the cheapest
preparation that it accepts, and the classifiers take turns, so that noise falls on all alike. See
classifiers.py for its installation.
"""

import argparse
import statistics
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from benchmarks.classifiers import (
    fit_fasttext,
    for_each_question,
    prose,
    read_examples,
    shuffled,
)
from models.data.examples import as_item
from models.data.rows import read_rows
from models.model import Model, Scored
from models.text import Item, batches

ROUNDS = 3


def line(text: Item) -> str:
    return prose(text).lower().replace("\n", " ")


def rate(run: Callable, texts: Sequence[Item]) -> float:
    """Items for each second of processor time, so that threads earn nothing."""
    began = time.process_time()
    for batch in batches(texts):
        run(batch)
    return len(texts) / (time.process_time() - began)


def measure(name: str, texts: Sequence[Item], methods: dict[str, Callable]) -> None:
    rounds = [[rate(run, texts) for run in methods.values()] for _ in range(ROUNDS)]
    rates = dict(zip(methods, map(statistics.median, zip(*rounds, strict=True)), strict=True))
    size = sum(len(prose(text)) for text in texts) // len(texts)
    print(f"\n{len(texts):,} {name} of {size:,} characters")
    ours = next(iter(rates))
    for method, each in rates.items():
        ratio = "" if method == ours else f"{ours} is {rates[ours] / each:.1f}x"
        print(f"{method:16}{each:10,.0f} a second   {ratio}", flush=True)


def main(training_file: Path, texts_file: Path, model: Model) -> None:
    trainings = for_each_question(read_examples(training_file)).values()
    fasttexts = [fit_fasttext(each, dimensions=10) for each in trainings]

    def fasttext(batch: list[Item]) -> object:
        lines = [line(text) for text in batch]
        return [each.predict(lines, k=-1) for each in fasttexts]

    def bankwire(batch: list[Item], *, fast: bool = False) -> object:
        return list(map(Scored(model, batch, fast=fast).answers, model.choices))

    methods = {"--fast": partial(bankwire, fast=True), "fastText": fasttext}
    items = [as_item(row) for row in read_rows(texts_file)]
    short = shuffled([Item(i.title, i.summary, url=i.url) for i in items if i.summary])[:20_000]
    full = [
        Item(
            first.title, first.summary, " ".join(i.summary for i in short[at : at + 20]), first.url
        )
        for at, first in enumerate(short)
    ]
    bankwire(short[-100:])  # compile and load before the clock starts
    for name, texts in (("short items", short), ("full articles", full)):
        for size in (len(texts) // 10, len(texts)):
            measure(name, texts[:size], methods)
        print(f"{'default':16}{rate(bankwire, texts[:1_000]):10,.0f} a second", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path)
    parser.add_argument("texts", type=Path)
    arguments = parser.parse_args()
    main(arguments.train, arguments.texts, Model.load())
