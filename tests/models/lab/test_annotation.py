import numpy as np
import pytest
from scipy.sparse import csr_array, random_array
from sklearn.preprocessing import normalize

from models.errors import DataError
from models.lab.annotation import OPEN, accept_agreed, annotate
from models.lab.neighbours import NEIGHBOURS, neighbour_graph, propagate
from models.text import Item
from tests.models.invented import invent


def test_the_rest_are_labelled_and_a_mixed_text_is_the_least_sure():
    examples = invent({"Cooking": 80, "Gardens": 40, "Sailing": 40})
    given = [each.label if at % 8 == 0 else "" for at, each in enumerate(examples)]
    found = annotate([*examples, Item("garlic keel tulip")], [*given, ""])
    mixed = found.pop(len(examples))
    assert list(found) == [at for at, label in enumerate(given) if not label]
    assert np.mean([found[at].label == examples[at].label for at in found]) > 0.95
    assert mixed.confidence < np.percentile([each.confidence for each in found.values()], 10)


def test_random_labels_give_no_confidence():
    examples = invent({"Cooking": 400})
    given = [*np.random.default_rng(0).choice(["a", "b"], 200).tolist(), *[""] * 200]
    assert np.mean([each.confidence for each in annotate(examples, given).values()]) < 0.62


def test_a_class_with_one_example_is_no_obstacle():
    examples = invent({"Cooking": 6, "Gardens": 6, "Sailing": 6})
    given = [each.label if at in (0, 1, 6, 7, 12) else "" for at, each in enumerate(examples)]
    assert len(annotate(examples, given)) == 13


@pytest.mark.parametrize("given", [["", "", ""], ["a", "a", ""], ["a", "b", ""]])
def test_too_few_labels_are_refused(given):
    with pytest.raises(DataError, match="Two classes or more need two labelled rows each"):
        annotate(invent({"Cooking": 3}), given)


def test_the_surest_agreed_items_are_accepted_first_and_given_labels_stay():
    given = np.array([1, OPEN, OPEN, OPEN, OPEN, OPEN])
    svm = np.array([[9, 0], [1, 0], [3, 0], [8, 0], [0, 0.2], [0, 0.1]])
    spread = np.eye(2)[[0, 0, 0, 1, 1, 1]]
    assert accept_agreed(given, svm, spread, 0.5).tolist() == [1, OPEN, 0, OPEN, 1, OPEN]
    assert accept_agreed(given, svm, spread, 1).tolist() == [1, 0, 0, OPEN, 1, 1]


def test_labels_travel_through_neighbours_and_no_further():
    chain = np.eye(4, 5) + np.eye(4, 5, 1)  # each row shares a feature with the next
    rows = csr_array(np.block([[chain, np.zeros((4, 2))], [np.zeros((2, 5)), np.eye(2)]]))
    shares = propagate(neighbour_graph(rows), np.array([0, OPEN, OPEN, OPEN, 1, OPEN]), 2)
    assert shares[3] == pytest.approx([1, 0], abs=1e-6)
    assert shares[5] == pytest.approx([0.5, 0.5])


def test_a_small_graph_holds_the_exact_nearest_neighbours():
    rows = csr_array(normalize(random_array((150, 40), density=0.3, rng=0)))
    nearest = np.argsort(-(rows @ rows.T).toarray())[:, 1 : NEIGHBOURS + 1]
    graph = neighbour_graph(rows).toarray()
    assert np.take_along_axis(graph, nearest, axis=1).all()
    assert not graph.diagonal().any()
    assert np.count_nonzero(graph) <= 2 * nearest.size
