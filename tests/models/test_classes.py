import pytest

from models.classes import spelling


@pytest.mark.parametrize(
    "names",
    [
        ["Non-Banking", "non banking", "NON_BANKING", "NonBanking", "Non – Banking."],
        ["Loans & Deposits", "loans-&-deposits", "loans_&_deposits"],
        ["2 Wheelers", "2-wheelers", "2_WHEELERS"],
    ],
)
def test_case_and_separators_do_not_change_a_class(names):
    assert len(set(map(spelling, names))) == 1


def test_signs_and_digits_keep_classes_apart():
    names = ["1", "-1", "+1", "11", "1-1", "1.1", "A", "A-", "A+", "-", "--"]
    assert len(set(map(spelling, names))) == len(names)
