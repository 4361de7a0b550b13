"""The fitted weights that turn features into scores, and the file that holds them."""

import json
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from models.arrays import Floats
from models.compiled import inlined
from models.stories.pairs import FEATURES

PACKAGED = Path(__file__).with_name("weights.json")

# What is known of a new article and a story, from the story's articles that it was compared with.
STORY_FEATURES = (
    "best_score",
    "mean_score",
    "log_articles",
    "other_matches",  # the sum of the chances of its best pair in each other story
)


class Weights(NamedTuple):
    """A network with one hidden layer scores a pair, and a weighted sum scores a story."""

    pair: Floats  # a row for each feature, and then the biases
    output: Floats  # a weight for each hidden unit, and then the bias
    story: Floats  # a weight for each feature, and then the bias. An article joins above 0

    @classmethod
    def load(cls, path: Path = PACKAGED) -> Self:
        named = json.loads(path.read_bytes())
        pair = [named["pair"][name] for name in (*FEATURES, "bias")]
        story = [named["story"][name] for name in (*STORY_FEATURES, "bias")]
        return cls(*(np.array(each, np.float32) for each in (pair, named["output"], story)))

    def save(self, path: Path) -> None:
        pair, output, story = (each.astype(float).round(5).tolist() for each in self)
        named = {
            "story": dict(zip((*STORY_FEATURES, "bias"), story, strict=True)),
            "pair": dict(zip((*FEATURES, "bias"), pair, strict=True)),
            "output": output,
        }
        path.write_text(json.dumps(named).replace('], "', '],\n"').replace("}, ", "},\n") + "\n")


@inlined
def pair_score(features: Floats, weights: Weights, hidden: Floats) -> float:
    """The log-odds that a pair is one story. `hidden` is room to work in."""
    for unit in range(len(hidden)):
        hidden[unit] = weights.pair[-1, unit]
    for at in range(len(features)):
        value = features[at]
        for unit in range(len(hidden)):
            hidden[unit] += value * weights.pair[at, unit]
    score = weights.output[-1]
    for unit in range(len(hidden)):
        score += max(hidden[unit], np.float32(0)) * weights.output[unit]
    return float(score)
