"""Chooses a level of risk from the probabilities of the levels."""

from collections.abc import Sequence

import numpy as np

from models.arrays import Doubles, Ints
from models.questions import NO_RISK, SERIOUS, WATCH

# What it costs to miss an item of each level, where a false alarm costs 1.
_MISS_COST = {NO_RISK: 0.0, WATCH: 1.3, SERIOUS: 7.0}
# Once there is a risk, how much more it costs to call a serious item `watch` than the reverse.
_SERIOUS_WEIGHT = {NO_RISK: 0.0, WATCH: 1.0, SERIOUS: 1.5}


def of_any(chances: Doubles, classes: Sequence[str]) -> Doubles:
    """The probability that there is any risk."""
    return 1 - chances[:, classes.index(NO_RISK)]


def levels(chances: Doubles, classes: Sequence[str]) -> Ints:
    """The level that costs least on average, as a position among `classes`."""
    none = classes.index(NO_RISK)
    is_flagged = chances @ [_MISS_COST[name] for name in classes] > chances[:, none]
    worst = (chances * [_SERIOUS_WEIGHT[name] for name in classes]).argmax(axis=1)
    return np.where(is_flagged, worst, none)
