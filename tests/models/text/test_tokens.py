import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.text.phrases import Phrases, runs
from models.text.tokens import FIGURE, figure, tokenize


@pytest.mark.parametrize(
    "spellings",
    [
        ("Société Générale", "SOCIETE GENERALE", "Socie\u0301te\u0301 Ge\u200dnerale"),
        ("Byju's", "Byju’s", "BYJU"),
        ("L&T", "L & T", "l and t"),
        ("J.P. Morgan", "JP Morgan", "jp-morgan"),
        ("₹1,23,000", "Rs 123000", "Rs. 123,000"),
    ],
)
def test_spellings_of_one_text(spellings):
    assert len({tuple(run) for run in runs(tokenize(spellings))}) == 1


def figures(tokens):
    """The values of the figures, and the places of their last digits."""
    places = np.flatnonzero(tokens.marks & FIGURE)
    found = [figure(tokens.letters, *tokens.offsets[at : at + 2]) for at in places]
    return np.reshape(found, (-1, 2)).T


def test_figures_keep_their_value_and_last_place():
    values, steps = figures(tokenize(["Q1 profit up 7.25% to Rs 1,23,456.5 crore, or 12."]))
    assert values == pytest.approx([1, 7.25, 123_456.5, 12])
    assert steps == pytest.approx([1, 0.01, 0.1, 1])


@given(st.lists(st.text(st.characters() | st.sampled_from("a.'s 19,₹"), max_size=30), max_size=5))
def test_a_string_is_read_alike_in_any_batch(strings):
    words = tokenize(strings)
    assert runs(words) == [runs(tokenize([string]))[0] for string in strings]
    assert np.isfinite(figures(words)).all()


TEXTS = st.lists(st.sampled_from(["ab", "abc", "bc", "cd"]), min_size=1, max_size=6).map(" ".join)


@given(st.lists(TEXTS, max_size=8), st.lists(TEXTS, max_size=4))
def test_phrases_are_found_wherever_a_regular_expression_finds_them(phrases, texts):
    found = Phrases.of_runs(runs(tokenize(phrases))).find(tokenize(texts))
    assert sorted(zip(found.strings.tolist(), found.phrases.tolist(), strict=True)) == [
        (row, number)
        for row, text in enumerate(texts)
        for number, phrase in enumerate(phrases)
        for _ in re.finditer(rf"\b(?={phrase}\b)", text)
    ]
