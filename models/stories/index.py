"""Finds the story of a sketch: looks up those like it, scores them, and picks the best story."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from models.arrays import Bytes, Doubles, Floats, Ints
from models.compiled import best, inlined, kernel
from models.stories.pairs import DAY, FEATURES, PAIR, Pairs, compare, contradicts, shares_only_names
from models.stories.sketches import KEYS, SKETCH, Sketch, Sketches
from models.stories.weights import STORY_FEATURES, Weights, pair_score

CAPACITY = 1 << 17
"""An article is compared with none that arrived more than this many before it."""

_WINDOW = 3 * DAY
# The work for one article is bounded by these, however many are like it.
_DEPTH, _COMPARISONS = 12, 10
_UNLIKE = -5.0  # a pair that scores less says nothing about its story
_BUCKETS = 1 << 20
_NONE = -1


class _Tables(NamedTuple):
    ring: Sketches
    heads: Ints  # each bucket's latest filing
    earlier: Ints  # for each filing, the one before it


class Work(NamedTuple):
    """Room for matching one sketch. Fitting reads what the latest one left here."""

    votes: Bytes
    filings: Ints  # the next in each list that is being followed
    numbers: Ints  # of the sketches that it was compared with, and then -1
    pairs: Pairs
    features: Floats  # the same pairs, as rows of numbers
    scores: Doubles
    story: Floats  # the features of its best story, if it had one, or else NaN


class StoryIndex:
    """The latest sketches, in a ring. Each is numbered by its arrival."""

    def __init__(self, choices: Ints, weights: Weights | None = None) -> None:
        self._choices = choices
        self.weights = weights or Weights.load()
        self._tables = _Tables(
            np.zeros(CAPACITY, SKETCH),
            np.full(_BUCKETS, _NONE, np.int64),
            np.zeros(CAPACITY * KEYS, np.int64),
        )
        pairs = np.zeros(_COMPARISONS, PAIR)
        self.work = Work(
            np.zeros(CAPACITY, np.uint8),
            np.zeros(2 * KEYS, np.int64),
            np.zeros(2 * KEYS * _DEPTH + 1, np.int64),
            pairs,
            pairs.view(np.float32).reshape(_COMPARISONS, len(FEATURES)),
            np.zeros(_COMPARISONS),
            np.zeros(len(STORY_FEATURES), np.float32),
        )
        self._ids = [""] * CAPACITY  # the story of each sketch
        self.count = 0
        self._oldest = 0

    def add(self, sketches: Sketches, stories: Sequence[str], *, match: bool) -> list[str]:
        """File sketches under the ids of their stories, and return those.

        With `match`, a sketch that belongs to an earlier story takes that one's id instead.
        """
        self._oldest = max(self._oldest, self.count + len(sketches) - CAPACITY)
        sketches["story"] = list(map(hash, stories))
        numbers = np.arange(self.count, self.count + len(sketches))
        matching = (self._choices, self.weights, self.work, match)
        _add(self._tables, self._oldest, sketches, numbers, *matching)
        ids, found = self._ids, []
        for own, (number, story) in enumerate(
            zip(numbers.tolist(), stories, strict=True), self.count
        ):
            story = ids[own % CAPACITY] = story if number == own else ids[number % CAPACITY]
            found.append(story)
        self.count += len(sketches)
        return found

    def take_back(self, count: int) -> None:
        """Forget the latest `count` sketches."""
        _take_back(self._tables, self.count, count)
        self.count -= count

    def clear(self) -> None:
        self._oldest = self.count


@inlined
def _bucket(key: int, minute: int) -> int:
    """Filing by time too lets a backfill come in any order."""
    mixed = (np.int64(key) + minute // (2 * _WINDOW) * 0x9E3779B1) * 0x2545F491
    return int(mixed >> 24 & (_BUCKETS - 1))


@inlined
def _look_up(tables: _Tables, oldest: int, sketch: Sketch, work: Work) -> int:
    """Put the sketches with the most keys in common first in `work.numbers`, and count them."""
    ring, heads, earlier = tables
    votes, numbers, filings, found = work.votes, work.numbers, work.filings, 0
    for at in range(len(filings)):
        key, minute = sketch.keys[at // 2], sketch.minute + (_WINDOW if at % 2 else -_WINDOW)
        filings[at] = heads[_bucket(key, minute)] if key else _NONE
    # The lists are followed side by side, so that their waits for memory overlap.
    for _ in range(_DEPTH):
        for at in range(len(filings)):
            filing = filings[at]
            if filing >= oldest * KEYS:
                number = np.uint64(filing) // np.uint64(KEYS)
                slot = number % np.uint64(CAPACITY)
                numbers[found] = number
                found += votes[slot] == 0
                votes[slot] = min(votes[slot] + (1 if at > 1 else KEYS), 4 * KEYS)
                filings[at] = earlier[np.uint64(filing) % np.uint64(CAPACITY * KEYS)]
    kept = 0
    for at in range(found):
        slot = numbers[at] % CAPACITY
        # One key alone is chance.
        if votes[slot] > 1 and abs(sketch.minute - ring[slot].began) <= _WINDOW:
            numbers[kept], kept = np.int64(votes[slot]) << 48 | numbers[at], kept + 1
        votes[slot] = 0
    chosen = min(kept, _COMPARISONS)
    for at in range(chosen):
        top = at + best(numbers[at:kept])
        numbers[top], numbers[at] = numbers[at], numbers[top] & (1 << 48) - 1
    numbers[chosen] = _NONE
    return chosen


@inlined
def _chance(score: float) -> float:
    return float(1 / (1 + np.exp(-score)))


@inlined
def _best_story(ring: Sketches, count: int, weights: Floats, work: Work) -> int:
    """Which of the compared sketches is the latest of the story to join, if any.

    No story is joined that has an article which contradicts this one.
    """
    numbers, scores = work.numbers, work.scores
    chosen, highest, all_matches = _NONE, -np.inf, 0.0
    for at in range(count):
        if not scores[at] > _UNLIKE:
            continue
        story, latest = ring[numbers[at] % CAPACITY].story, numbers[at]
        highest_pair, total, compared = _UNLIKE, 0.0, 0
        for other in range(count):
            if ring[numbers[other] % CAPACITY].story == story:
                if scores[other] > _UNLIKE or scores[other] == -np.inf:
                    highest_pair, total = max(highest_pair, scores[other]), total + scores[other]
                    compared += 1
                latest, scores[other] = max(latest, numbers[other]), _UNLIKE
        if total == -np.inf:
            continue
        match, articles = _chance(highest_pair), ring[latest % CAPACITY].place + 1.0
        all_matches += match
        # Its own match is taken off now, and all are added once they are known.
        features = (highest_pair, total / compared, np.log(articles), -match)
        score = 0.0
        for each in range(len(features)):
            score += weights[each] * features[each]
        if score > highest:
            chosen, highest = latest, score
            for each in range(len(features)):
                work.story[each] = features[each]
    work.story[-1] += all_matches
    return chosen if highest + weights[-2] * all_matches + weights[-1] > 0 else _NONE


@inlined
def _match(
    tables: _Tables,
    oldest: int,
    sketch: Sketch,
    choices: Ints,
    weights: Weights,
    work: Work,
    hidden: Floats,
) -> int:
    """The number of a sketch in the story that `sketch` belongs to, if any."""
    count = _look_up(tables, oldest, sketch, work)
    work.story[0] = np.nan
    for at in range(count):
        other, pair = tables.ring[work.numbers[at] % CAPACITY], work.pairs[at]
        compare(sketch, other, choices, pair)
        if contradicts(pair):
            work.scores[at] = -np.inf
        elif sketch.keys[0] == other.keys[0]:
            work.numbers[at + 1] = _NONE
            return int(work.numbers[at])
        elif shares_only_names(pair):
            work.scores[at] = _UNLIKE
        else:
            work.scores[at] = pair_score(work.features[at], weights, hidden)
    return _best_story(tables.ring, count, weights.story, work)


@kernel
def _add(
    tables: _Tables,
    oldest: int,
    sketches: Sketches,
    numbers: Ints,
    choices: Ints,
    weights: Weights,
    work: Work,
    match: bool,
) -> None:
    """File each sketch under its number, which becomes that of the one it joined, if any."""
    ring, heads, earlier = tables
    hidden = np.empty(weights.pair.shape[1], np.float32)
    for row in range(len(sketches)):
        number, sketch = numbers[row], sketches[row]
        joined = _match(tables, oldest, sketch, choices, weights, work, hidden) if match else _NONE
        if joined != _NONE:
            other, numbers[row] = ring[joined % CAPACITY], joined
            sketch.story, sketch.began, sketch.place = other.story, other.began, other.place + 1
        ring[number % CAPACITY] = sketch
        for key in range(KEYS):
            if sketch.keys[key]:
                bucket, filing = _bucket(sketch.keys[key], sketch.minute), number * KEYS + key
                earlier[filing % len(earlier)], heads[bucket] = heads[bucket], filing


@kernel
def _take_back(tables: _Tables, count: int, latest: int) -> None:
    ring, heads, earlier = tables
    for filing in range(count * KEYS - 1, (count - latest) * KEYS - 1, -1):
        sketch = ring[filing // KEYS % CAPACITY]
        if sketch.keys[filing % KEYS]:
            bucket = _bucket(sketch.keys[filing % KEYS], sketch.minute)
            heads[bucket] = earlier[filing % len(earlier)]
