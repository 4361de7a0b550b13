import pytest

from models.data.rows import read_rows
from models.errors import DataError
from models.names.lenders import read_lenders
from models.names.watchlist import read_watchlist
from tests.models.data.excel import workbook


@pytest.fixture
def book(tmp_path):
    def save(*sheets, **options):
        (tmp_path / "book.xlsx").write_bytes(workbook(*sheets, **options))
        return tmp_path / "book.xlsx"

    return save


def test_every_sheet_is_read_by_its_own_header(book):
    path = book(
        [["Title"], ["Fog"]],
        [["Title", "Label"], ["Rain", "A"]],
        [["Title", "Label"], ["Sun", "B"]],
        [["March"], ["Category", "Desk", "Headline"], ["C", "East", "Hail"]],
    )
    assert [(row.place, row.record) for row in read_rows(path)] == [
        ("sheet 'S0', row 2", {"Title": "Fog", "Label": "", "Desk": ""}),
        ("sheet 'S1', row 2", {"Title": "Rain", "Label": "A", "Desk": ""}),
        ("sheet 'S2', row 2", {"Title": "Sun", "Label": "B", "Desk": ""}),
        ("sheet 'S3', row 3", {"Title": "Hail", "Label": "C", "Desk": "East"}),
    ]


def test_sheets_without_the_table_are_named_and_left_out(book, caplog):
    path = book(
        [["News"], ["Exported on Monday"]],
        [["Column", "Meaning"], ["title", "The words at the top"], ["label", "Its desk"]],
        [["Title", "Label"], ["Rain", "A"]],
        [["Label", "Count"], ["A", 1]],
        [],
    )
    assert [row.fields["title"] for row in read_rows(path)] == ["Rain"]
    assert caplog.messages == [
        f"The sheet 'S{n}' is left out: it has no title column." for n in (0, 1, 3)
    ]


def test_a_named_label_column_does_not_make_a_summary_sheet_a_table(book):
    path = book([["Title", "Desk"], ["Rain", "A"]], [["Desk", "Count"], ["A", 1]])
    assert [row.fields for row in read_rows(path, {"label": "Desk"})] == [
        {"title": "Rain", "label": "A"}
    ]


def test_lists_of_names_use_every_sheet_and_errors_name_it(book):
    first = [["Name", "Aliases"], ["Kestrel Finance", "KF"]]
    path = book(first, [["Name"], ["Osprey Leasing"]])
    assert [row.id for row in read_watchlist(path)] == ["Kestrel Finance", "Osprey Leasing"]
    assert [row.name for row in read_lenders(path)] == ["Kestrel Finance", "Osprey Leasing"]
    path = book(first, [["Aliases", "Name"], ["OL", ""]])
    for read in (read_watchlist, read_lenders):
        with pytest.raises(DataError, match="sheet 'S1', row 2: it has no name"):
            read(path)


def test_a_small_workbook_that_repeats_a_huge_string_is_refused(book):
    shared = ["title", "x" * 1_000_000, "Rain"]
    assert len(list(read_rows(book([[[0]], [[1]], *[[[2]]] * 200], shared=shared)))) == 201
    with pytest.raises(DataError, match="unpacks to more than 100 MB"):
        list(read_rows(book([[[0]], *[[[1]]] * 200], shared=shared)))
