import math
from itertools import repeat

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.data.rows import Row
from models.errors import DataError
from models.lab.datasets import MAX_ROWS, in_memory, table_dataset, text_dataset
from models.lab.tables import read_table


def rows_of(**columns):
    records = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return [Row(number, record, record) for number, record in enumerate(records, 2)]


def read(**columns):
    notes = []
    cells, numeric = read_table(rows_of(**columns), list(columns), notes)
    return cells.T.tolist(), numeric, " ".join(notes)


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,234.5", "1,00,000", ".5", "1E3"], [1234.5, 100_000, 0.5, 1000]),
        (["1.234,5", "0,455", "1,234"], [1234.5, 0.455, 1.234]),
        (["1,234", "950", "７．５"], [1234, 950, 7.5]),
        (["₹ 1,200", "Rs. 40", "$3", "12%"], [1200, 40, 3, 12]),
        (["(25)", "−3", "+7", "1 200"], [-25, -3, 7, 1200]),
    ],
)
def test_numbers_are_read_as_people_write_them(cells, numbers):
    assert read(amount=cells)[:2] == ([numbers], 1)


@given(st.lists(st.floats(-1e12, 1e12), min_size=1, max_size=8))
def test_a_decimal_comma_gives_the_same_numbers(numbers):
    numbers = [0.5, 9.25, *numbers]
    assert read(amount=[repr(each).replace(".", ",") for each in numbers])[0] == [numbers]


def test_missing_cells_and_a_stray_word_leave_a_column_numeric():
    [column], numeric, notes = read(amount=[*map(str, range(0, 40, 2)), "", "NA", "?", "oops"])
    assert numeric == 1
    assert sum(map(math.isnan, column)) == 4
    assert "1, such as 'oops' in row 25" in notes


def test_a_few_numbers_among_words_are_categories_whatever_their_case():
    assert read(doors=["2", "4", "More", "more", "2"])[:2] == ([["2", "4", "more", "more", "2"]], 0)


def test_identifiers_and_row_counters_are_left_out():
    cells, _, notes = read(
        n=["1", "2", "3", "4"],
        LoanID=["7", "3", "9", "8"],
        name=["a", "b", "c", "d"],
        blank=[""] * 4,
        paid=["5", "1", "5", "2"],
    )
    assert cells == [[5, 1, 5, 2]]
    assert "n, LoanID, name, blank" in notes


def test_a_table_prefers_target_to_category_and_drops_what_cannot_be_folded():
    skipped = []
    labels = ["Good", "good"] * 3 + ["bad"] * 5 + ["rare"] * 2 + ["?"]
    rows = rows_of(category=["x", "y"] * 7, target=labels)
    data = table_dataset(rows, None, lambda row, reason: skipped.append((row.number, reason)))
    assert data.classes == ("Good", "bad")
    assert data.labels.tolist() == [0] * 6 + [1] * 5
    assert data.inputs.ravel().tolist() == ["x", "y"] * 5 + ["x"]
    assert skipped == [(15, "it has no label")]
    assert "under 5 rows: rare" in " ".join(data.notes)


def test_repeated_texts_count_once_and_urls_are_hidden():
    titles = [f"story {n}" for n in range(10)] * 2
    data = text_dataset(rows_of(title=titles, url=titles, label=["a", "b"] * 10), print)
    assert np.bincount(data.labels).tolist() == [5, 5]
    assert not any(each.url for each in data.inputs)


def test_endless_rows_are_refused_at_the_limit():
    with pytest.raises(DataError, match=f"more than {MAX_ROWS:,} rows"):
        in_memory(repeat(Row(1, {}, {})), "rows.csv")


def test_one_class_is_refused():
    with pytest.raises(DataError, match="only 'a' has"):
        table_dataset(rows_of(x=["1", "5"] * 4, label=["a"] * 8), None, print)
