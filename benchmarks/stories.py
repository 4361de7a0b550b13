"""Precision and recall of story grouping, on model-labelled pairs of corpus ids.

    python -m benchmarks.stories benchmarks/story_pairs_test.csv FILE...

Every dated article in the files is grouped, in order of date, as a worker would do it. A pair
counts as grouped when its articles end in one story.
"""

import argparse
import csv
import json
import re
from pathlib import Path

import numpy as np

from bankwire import parse_time
from models.names.companies import Companies
from models.stories.index import StoryIndex
from models.stories.sketches import LEAD_CHARACTERS, Sketcher
from models.text import Item, batches
from models.text.tokens import tokenize


def read(paths: list[Path]) -> list[dict[str, str]]:
    rows = (json.loads(line) for path in paths for line in path.open(encoding="utf-8"))
    return sorted((row for row in rows if row["published"]), key=lambda row: row["published"])


def group(rows: list[dict[str, str]]) -> dict[str, str]:
    """Each id's story."""
    sketcher = Sketcher()
    words = tokenize([text for r in rows for text in (r["title"], r["summary"][:LEAD_CHARACTERS])])
    seconds = [parse_time(row["published"]).timestamp() for row in rows]
    companies, items = Companies(), (Item(row["title"], row["summary"]) for row in rows)
    banks = [each.banks for batch in batches(items) for each in companies.find(batch)]
    sketches = sketcher.sketch(words, seconds, [row["source"] for row in rows], banks)
    index = StoryIndex(sketcher.lexicon.choices)
    for start in range(0, len(rows), 500):
        index.add(sketches[start : start + 500], match=True)
    firsts = np.arange(len(rows)) - sketches["first"]
    return {row["id"]: rows[first]["id"] for row, first in zip(rows, firsts, strict=True)}


def report(name: str, pairs: list[dict[str, str]], story: dict[str, str]) -> None:
    same = np.array([pair["same"] == "1" for pair in pairs])
    grouped = np.array([story[pair["a"]] == story[pair["b"]] for pair in pairs])
    right = (same & grouped).sum()
    print(
        f"{name}: {len(pairs)} pairs; precision {right}/{grouped.sum()} = "
        f"{right / grouped.sum():.3f}; recall {right}/{same.sum()} = {right / same.sum():.3f}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=Path)
    parser.add_argument("files", type=Path, nargs="+")
    options = parser.parse_args()
    rows = read(options.files)
    story = group(rows)
    words = {row["id"]: set(re.findall(r"\w+", row["title"].lower())) for row in rows}
    pairs = list(csv.DictReader(options.pairs.open()))
    print(f"{len(rows):,} articles in {len(set(story.values())):,} stories")
    report("All", pairs, story)
    titles = [(words[pair["a"]], words[pair["b"]]) for pair in pairs]
    shared = [len(a & b) / len(a | b) for a, b in titles]
    for name, limit in (("Differing headlines", 1), ("Under half their words in common", 0.5)):
        report(name, [p for p, share in zip(pairs, shared, strict=True) if share < limit], story)
