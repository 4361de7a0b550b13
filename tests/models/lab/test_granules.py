import numpy as np
import pytest
from imblearn.pipeline import make_pipeline
from scipy.sparse import csr_matrix, issparse

from models.lab.granules import GranuleUnderSampler, WeightedNeighbours, granules


def three_classes():
    labels = np.repeat(["big", "middling", "small"], [80, 30, 10])
    return np.random.default_rng(0).normal(size=(120, 4)), labels


def test_granules_match_a_worked_example():
    # From 0, the balls score 1/4 x 1, 2/4 x 0.9, 3/4 x 0.8 and 0. From 10, none beats itself alone.
    points = np.array([[0.0], [1], [2], [10]])
    specificity, coverage = granules(points, points)
    assert specificity == pytest.approx([0.8, 0.9, 0.8, 1])
    assert coverage == pytest.approx([0.75, 0.75, 0.75, 0.25])


def test_the_most_specific_are_kept_and_weighted_by_coverage():
    rows = np.array([[0.0], [1], [2], [10], [50], [60]])
    sampler = GranuleUnderSampler(random_state=0)
    kept, _ = sampler.fit_resample(rows, [0, 0, 0, 0, 1, 1])
    assert kept.ravel().tolist() == [10, 1, 50, 60]
    assert sampler.sample_weight_ == pytest.approx([0.5, 1.5, 1, 1])


def test_sparse_and_dense_rows_of_several_classes_give_the_same_balanced_sample():
    rows, labels = three_classes()
    dense, kept = GranuleUnderSampler(random_state=0).fit_resample(rows, labels)
    sparse, _ = GranuleUnderSampler(random_state=0).fit_resample(csr_matrix(rows), labels)
    assert np.unique(kept, return_counts=True)[1].tolist() == [10, 10, 10]
    assert issparse(sparse)
    assert sorted(sparse.toarray().tolist()) == sorted(dense.tolist())


def test_it_takes_a_strategy_and_works_in_a_pipeline():
    rows, labels = three_classes()
    sampler = GranuleUnderSampler(sampling_strategy={"big": 40}, random_state=0)
    pipeline = make_pipeline(sampler, WeightedNeighbours()).fit(rows, labels)
    assert pipeline[-1].votes_.sum(axis=0).tolist() == [40, 30, 10]


def test_identical_points_get_equal_weights():
    sampler = GranuleUnderSampler()
    sampler.fit_resample(np.ones((9, 2)), [0] * 7 + [1] * 2)
    assert sampler.sample_weight_.tolist() == [1] * 4


def test_a_heavy_neighbour_outvotes_two_light_ones():
    rows, labels = np.array([[0.0], [1], [2]]), np.array(["a", "a", "b"])
    assert WeightedNeighbours(3).fit(rows, labels).predict([[1]]) == ["a"]
    weighted = WeightedNeighbours(3).fit(rows, labels, np.array([1.0, 1, 6]))
    assert weighted.predict_proba([[1]]).tolist() == [[0.25, 0.75]]
