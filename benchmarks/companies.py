"""How well companies are found, against model-labelled headlines.

    python -m benchmarks.companies EQUITY_L.csv companies.jsonl dev.jsonl [--model DIR] [--errors]

The rules were tuned on the even lines of companies.jsonl, so the figure that counts is that of the
odd ones. `--errors` lists the mistakes on the even lines. The class counts toward a name, so
the model should never have seen these items.
"""

import argparse
import json
from pathlib import Path

from benchmarks.classifiers import read_examples
from models.model import Model
from models.names.companies import Companies
from models.text import Item

ABOUT_A_LENDER = ("enforcement", "results", "leadership", "rating")


def find(model, companies, texts):
    return companies.find(texts, [each.label for each in model.classify(texts)])


def score(name, model, companies, rows, *, errors=False):
    right = found = wanted = 0
    for row, names in zip(
        rows, find(model, companies, [Item(row["title"]) for row in rows]), strict=True
    ):
        ours, truth = set(names.watchlist), set(row["symbols"])
        right, found, wanted = right + len(ours & truth), found + len(ours), wanted + len(truth)
        if errors and ours != truth:
            print(f"  false {sorted(ours - truth)} missed {sorted(truth - ours)}: {row['title']}")
    print(f"{name}: precision {right / found:.3f}, recall {right / wanted:.3f} of {wanted:,}")


def lenders_named(name, model, examples):
    named = sum(bool(each.banks) for each in find(model, Companies(), examples))
    print(f"{name} that name a lender: {named / len(examples):.1%} of {len(examples):,}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for argument in ("watchlist", "headlines", "news"):
        parser.add_argument(argument, type=Path)
    parser.add_argument("--errors", action="store_true")
    parser.add_argument("--model", type=Path)
    parser.add_argument("--fast", action="store_true")
    options = parser.parse_args()
    rows = list(map(json.loads, options.headlines.open(encoding="utf-8")))
    companies = Companies(watchlist=options.watchlist)
    model = Model.load(options.model, fast=options.fast)
    score("Tuned on", model, companies, rows[::2], errors=options.errors)
    score("Held out", model, companies, rows[1::2])
    news = read_examples(options.news)
    about = [each for each in news if each.label == "Banking" and each.topic in ABOUT_A_LENDER]
    lenders_named(f"Banking items on {', '.join(ABOUT_A_LENDER)}", model, about)
    lenders_named("Global items", model, [each for each in news if each.label == "Global"])
