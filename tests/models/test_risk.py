import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models import risk
from models.questions import RISKS


def level(*chances, classes=RISKS):
    return classes[risk.levels(np.array([chances]), classes)[0]]


@pytest.mark.parametrize(
    ("chances", "expected"),
    [
        ((0.7, 0.3, 0.0), "none"),
        ((0.7, 0.0, 0.3), "serious"),
        ((0.55, 0.4, 0.05), "watch"),
        ((0.1, 0.47, 0.43), "serious"),
    ],
)
def test_a_missed_serious_item_costs_more_than_a_false_alarm(chances, expected):
    assert level(*chances) == expected


def test_a_model_may_know_only_one_level_of_risk():
    assert level(0.3, 0.7, classes=("none", "serious")) == "serious"


@given(st.floats(0, 1), st.floats(0, 1), st.floats(0, 1))
def test_worse_chances_never_give_a_lower_level(risky, serious, moved):
    none, watch = 1 - risky, risky * (1 - serious)
    worse = level(none * (1 - moved), watch, risky * serious + none * moved)
    assert RISKS.index(worse) >= RISKS.index(level(none, watch, risky * serious))
