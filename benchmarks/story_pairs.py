"""Draw pairs of articles to label, by a measure that story grouping doesn't use.

    python -m benchmarks.story_pairs FILE... --per-band 60

Pairs are at most three days apart, and are drawn evenly from bands of TF-IDF similarity, so most
of the negatives are hard ones.
"""

import argparse
import json
import re
from collections import Counter
from datetime import date
from itertools import pairwise
from pathlib import Path
from random import Random

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

BANDS = (0.3, 0.37, 0.45, 0.55, 0.7, 1.01)


def draw(rows: list[dict[str, str]], per_band: int, seed: int = 0) -> list[tuple[int, int]]:
    texts = [f"{row['title']} {row['title']} {row['summary'][:300]}" for row in rows]
    vectors = TfidfVectorizer(sublinear_tf=True, stop_words="english").fit_transform(texts)
    days = np.array([date.fromisoformat(row["published"]).toordinal() for row in rows])
    near = []
    for day in np.unique(days):
        these, others = np.flatnonzero(days == day), np.flatnonzero(abs(days - day - 1.5) < 2)
        alike = (vectors[these] @ vectors[others].T).toarray()
        for i, j in zip(*np.nonzero(alike >= BANDS[0]), strict=True):
            if (day, these[i]) < (days[others[j]], others[j]):
                near.append((int(these[i]), int(others[j]), alike[i, j]))
    Random(seed).shuffle(near)
    # No article is used more than twice, or a few daily columns would fill the sample.
    pairs, uses = [], Counter[int]()
    for low, high in pairwise(BANDS):
        wanted = len(pairs) + per_band
        for i, j, similarity in near:
            if low <= similarity < high and len(pairs) < wanted and max(uses[i], uses[j]) < 2:
                pairs.append((i, j))
                uses.update((i, j))
    return pairs


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--per-band", type=int, default=60)
    parser.add_argument("--unlike", type=Path, help="leave out the articles of these pairs")
    options = parser.parse_args()
    lines = (line for path in options.files for line in path.open(encoding="utf-8"))
    used = set(re.findall(r"\w+", options.unlike.read_text())) if options.unlike else set()
    dated = [row for row in map(json.loads, lines) if row["published"] and row["id"] not in used]
    for i, j in draw(dated, options.per_band):
        print(f"{dated[i]['id']},{dated[j]['id']}")
