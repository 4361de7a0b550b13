"""The model card's figures, and each mode's speed for each second of processor time.

    python -m benchmarks.model_card DEV.jsonl [--model DIR] [--twitter TEST.csv]

They mean something only if the model never saw DEV.
"""

import argparse
import json
import re
import time
from collections import defaultdict
from functools import cache
from pathlib import Path

from msgspec.structs import replace
from sklearn.metrics import classification_report

from benchmarks.classifiers import read_examples
from models.evaluation import evaluate
from models.model import Model
from models.text import Item, batches
from models.topics import kind_of

NOISE = ("tip", "advice", "roundup")
NO_EVENT = (*NOISE, "market", "other")
# The classes of the Twitter financial topics set that match one of ours. Legal news there is
# divided among four topics here, which count as one.
TWITTER = {
    "Earnings": "results",
    "Financials": "results",
    "Dividend": "results",
    "Fed | Central Banks": "rates",
    "M&A | Investments": "deal",
    "Personnel Change": "leadership",
    "IPO": "funding",
    "Analyst Update": "tip",
    "Legal | Regulation": "legal",
}
LEGAL = dict.fromkeys(("enforcement", "fraud", "regulation"), "legal")


def speed(model, examples):
    model.classify(examples[:50])  # compile and load before the clock starts
    began = time.process_time()
    for batch in batches(examples):
        model.classify(batch)
    print(f"{len(examples) / (time.process_time() - began):,.0f} items a second")


def accuracy(name, model, examples):
    label, topic, risk = results = evaluate(model, examples).values()
    flags = risk.flags
    print(
        f"{name:16}{label.items:6,}  class {label.macro_f1:.4f} {label.macro_f1_interval}  "
        f"Banking {label.classes['Banking'].f1:.4f}  "
        f"topic {topic.macro_f1:.4f} {topic.macro_f1_interval}  "
        f"any risk {flags.any_risk.f1:.4f} {flags.any_risk.f1_interval}  "
        f"serious given a risk {flags.serious_flagged:.1%}  "
        f"serious from watch {flags.serious_among_flagged.f1:.3f}  "
        f"ECE {[each.calibration_error for each in results]}  "
        f"asked {label.second_opinion_share:.0%}  "
        f"review {label.review_share:.0%} with {label.errors_in_review:.0%} of errors",
        flush=True,
    )


def kinds(model, examples):
    pairs = list(zip(examples, map(kind_of, model.classify(examples)), strict=True))
    noise = [kind != "news" for each, kind in pairs if each.topic in NOISE]
    events = [kind != "news" for each, kind in pairs if each.topic not in NO_EVENT]
    for name, own in (("tips, advice and roundups", noise), ("events", events)):
        print(f"Set apart: {sum(own) / len(own):.2%} of {len(own):,} {name}")


def twitter(model, path):
    tweets = [each for each in read_examples(path, ["label"]) if each.label in TWITTER]
    texts = [Item(re.sub(r"https?://\S+", "", each.title)) for each in tweets]
    answers = [LEGAL.get(each.topic, each.topic) for each in model.classify(texts)]
    truth = [TWITTER[each.label] for each in tweets]
    print(classification_report(truth, answers, labels=sorted(set(truth)), digits=3))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dev", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--twitter", type=Path)
    options = parser.parse_args()
    examples, parts = read_examples(options.dev), defaultdict(list)
    for line, example in zip(options.dev.open(encoding="utf-8"), examples, strict=True):
        parts[json.loads(line)["sampled"]].append(example)
    bare = [replace(each, summary="", body="", url="") for each in examples]
    views = {"all": examples, "random": parts["random"], "search": parts["search"], "titles": bare}
    for mode in ("default", "--fast"):
        print(f"\n{mode}")
        model = Model.load(options.model, fast=mode == "--fast")
        speed(model, examples[::3])
        if model.encoder:  # the parts ask about the same items again
            model.encoder.score = cache(model.encoder.score)
        for name, own in views.items():
            accuracy(name, model, own)
        kinds(model, examples)
        if options.twitter:
            twitter(model, options.twitter)


if __name__ == "__main__":
    main()
