from random import Random

import pytest
from river.drift import ADWIN

from models.online.drift import DriftDetector


def errors(seed, *stretches):
    chance = Random(seed)
    return [chance.random() < rate for rate, length in stretches for _ in range(length)]


@pytest.mark.parametrize("rate", [0.0, 0.02, 0.1, 0.5])
def test_a_steady_rate_raises_no_alarm(rate):
    assert [DriftDetector().add(errors(seed, (rate, 5_000))) for seed in range(5)] == [[]] * 5


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("before", "after"), [(0.05, 0.4), (0.5, 0.1), (0.1, 0.25)])
def test_a_change_is_found_about_when_river_finds_it(seed, before, after):
    stream, river = errors(seed, (before, 2_000), (after, 2_000)), ADWIN()
    theirs = next(n for n, e in enumerate(stream, 1) if river.update(e) or river.drift_detected)
    (ours,) = DriftDetector().add(stream)
    assert 2_000 < ours <= 2_000 + 2 * (theirs - 2_000)


def test_batching_changes_nothing():
    stream, chance = errors(0, (0.05, 700), (0.6, 700), (0.05, 700)), Random(0)
    detector, found, done = DriftDetector(), [], 0
    while done < len(stream):
        size = chance.randint(1, 90)
        found += [done + each for each in detector.add(stream[done : done + size])]
        done += size
    assert found == DriftDetector().add(stream)
    assert len(found) == 2
