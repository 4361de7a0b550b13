"""The update rules of online bagging and boosting, for members that correct given scores."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.arrays import Doubles, Flags, Floats, Hashes, Ints, Ints32
from models.compiled import best, inlined, kernel, prefetch
from models.features import Features

MAX_LAMBDA = 4.0  # uncapped, one wrong label would be learned hundreds of times
_MOST_EVIDENCE = 16.0  # labels shrink steps no further, so that learning goes on for years
_RARITY_POWER, _EVIDENCE_RATE = 2.5, 0.2
_LEAST_CURVE = 0.05  # or a label that the model was sure against would be learned too well
_LOOK_AHEAD, _CACHE_LINE = 8, 64  # rows, and bytes


class Members(NamedTuple):
    """Linear members. Rows are handed out as features first appear, so memory follows use."""

    rows: Ints32  # each feature's row; row 0 is for unseen ones and stays zero
    rows_used: Ints
    weights: Floats  # for each row: every member's weight for every class
    # What is known of a feature shortens its steps: 1 for the rarest, and more with each label.
    idf: Floats  # for each feature; any past its end are among the rarest
    top_idf: float
    evidence: Floats  # for each row
    right: Doubles  # for each member: the lambda of the examples it got right
    wrong: Doubles
    votes: Doubles  # for each member: how much it counts
    voted: Floats  # for each row: the members' vote on each class, kept as features recur
    is_voted: Flags  # whether that is up to date


class Examples(NamedTuple):
    features: Features
    scores: Floats  # the offline model's
    labels: Ints
    beliefs: Doubles  # from 0 to 1: how much each label counts
    seeds: Hashes


@kernel
def poisson(mean: float, seed: np.uint64, member: int) -> int:
    """A Poisson draw that depends on its arguments alone: SplitMix64, then the inverse CDF."""
    bits = np.uint64(seed) + np.uint64(member + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    left = ((bits ^ bits >> np.uint64(31)) >> np.uint64(32)) / 2.0**32
    count, chance = 0, np.exp(-mean)
    while left >= chance:
        left -= chance
        count += 1
        chance *= mean / count
    return count


@inlined
def boost(members: Members, member: int, lam: float, is_right: bool, classes: int) -> float:
    """Record a member's result and return the next member's lambda. Its vote is SAMME's."""
    if is_right:
        members.right[member] += lam
    else:
        members.wrong[member] += lam
    right, wrong = members.right[member], members.wrong[member]
    # One example's worth of guessing keeps the error off 0 and 1.
    error = (wrong + (classes - 1) / classes) / (right + wrong + 1)
    members.votes[member] = max(np.log((1 - error) / error * (classes - 1)), 1e-6)
    return min(lam / (2 * (1 - error if is_right else error)), MAX_LAMBDA)


@inlined
def _rows_for(members: Members, indices: Ints32) -> NDArray[np.uint32]:
    """Each feature's row, which is handed out now if it has none."""
    rows, used, idf, evidence = members.rows, members.rows_used, members.idf, members.evidence
    found = np.empty(len(indices), np.uint32)
    for at, feature in enumerate(indices):
        if rows[np.uint32(feature)] == 0:
            rows[feature] = used[0] = used[0] + 1
            rarity = idf[feature] / members.top_idf if feature < len(idf) else 1.0
            evidence[used[0]] = rarity**-_RARITY_POWER
        found[at] = rows[np.uint32(feature)]
    return found


@inlined
def softmax_in_place(scores: Doubles) -> None:
    top, total = scores[best(scores)], 0.0
    for label in range(len(scores)):
        scores[label] = np.exp(scores[label] - top)
        total += scores[label]
    for label in range(len(scores)):
        scores[label] /= total


@inlined
def _fetch_ahead(weights: Floats, rows: NDArray[np.uint32], at: int) -> None:
    width = weights.strides[0]
    ahead = weights.ctypes.data + rows[min(at + _LOOK_AHEAD, len(rows) - 1)] * width
    for offset in range(0, width + _CACHE_LINE - 1, _CACHE_LINE):
        prefetch(ahead + offset)


@inlined
def _total(votes: Doubles) -> float:
    total = 0.0
    for vote in votes:
        total += vote
    return total


@inlined
def _vote(votes: Doubles, by_member: Floats, rows: NDArray[np.uint32], out: Floats) -> None:
    """For these rows, the members' weighted mean for each class."""
    total, classes = _total(votes), out.shape[1]
    for at, row in enumerate(rows):
        _fetch_ahead(by_member, rows, at)
        for label in range(classes):
            weighted = 0.0
            for member in range(len(votes)):
                weighted += votes[member] * by_member[row, np.uint64(member * classes + label)]
            out[row, label] = weighted / total


@kernel
def correct(members: Members, features: Features) -> Floats:
    """What the ensemble adds to each text's scores."""
    indptr, indices, values = features
    rows, voted, is_voted = members.rows, members.voted, members.is_voted
    slots, stale = np.empty(len(indices), np.uint32), np.empty(len(indices), np.uint32)
    count = 0
    for at, feature in enumerate(indices):
        slots[at] = rows[np.uint32(feature)]
    for slot in slots:
        stale[count] = slot
        count += not is_voted[slot]
        is_voted[slot] = True
    _vote(members.votes, members.weights, stale[:count], voted)

    out = np.empty((len(indptr) - 1, voted.shape[1]), np.float32)
    for row in range(len(out)):
        for label in range(out.shape[1]):
            total = np.float32(0)
            for at in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
                total += values[at] * voted[slots[at], label]
            out[row, label] = total
    return out


@kernel
def learn(members: Members, examples: Examples, rate: float, boosting: bool) -> Floats:
    """Learn each example in turn. Returns the ensemble's correction of each, from before it."""
    indptr, indices, values = examples.features
    weights, evidence, is_voted = members.weights, members.evidence, members.is_voted
    slots = _rows_for(members, indices)
    classes, width = examples.scores.shape[1], weights.shape[1]
    before = np.zeros(examples.scores.shape, np.float32)
    corrections, steps = np.empty(width, np.float32), np.empty(width, np.float32)
    scores, chances = np.empty(classes), np.empty(classes)
    for row, label in enumerate(examples.labels):
        first, end = np.uint64(indptr[row]), np.uint64(indptr[row + 1])
        belief = examples.beliefs[row]

        # A step along one example moves its scores by `reach`, so repeats need no sparse work.
        corrections[:], reach = 0, 0.0
        for at in range(first, end):
            slot, value = slots[at], values[at]
            _fetch_ahead(weights, slots, np.int64(at))  # type: ignore[arg-type]
            reach += value * value / evidence[slot]
            for column in range(np.uint64(width)):
                corrections[column] += value * weights[slot, column]
        total = _total(members.votes)
        for member, vote in enumerate(members.votes):
            for each in range(classes):
                before[row, each] += vote / total * corrections[member * classes + each]

        steps[:] = 0
        lam = 1.0
        for member in range(len(members.votes)):
            for each in range(classes):
                scores[each] = examples.scores[row, each] + corrections[member * classes + each]
            for _ in range(poisson(lam, examples.seeds[row], member)):
                for each in range(classes):
                    chances[each] = scores[each]
                softmax_in_place(chances)
                # Shortened where the loss curves, so that a step doesn't overshoot.
                curve = chances[label] * (1 - chances[label]) + _LEAST_CURVE
                size = belief * rate / (1 + rate * reach * curve)
                for each in range(classes):
                    step = size * ((each == label) - chances[each])
                    steps[member * classes + each] += step
                    scores[each] += step * reach
            if boosting:
                lam = boost(members, member, lam, best(scores) == label, classes)

        for at in range(first, end):
            slot, value = slots[at], values[at]
            share = value / evidence[slot]
            for column in range(np.uint64(width)):
                weights[slot, column] += share * steps[column]
            is_voted[slot] = False
            if evidence[slot] < _MOST_EVIDENCE:
                evidence[slot] += belief * _EVIDENCE_RATE * rate * value * value
    if boosting:  # every member's vote has changed
        is_voted[: members.rows_used[0] + 1] = False
    return before
