from models.online.report import GuardReport
from models.wording import counted


def test_only_one_is_singular():
    assert [counted(count, "row") for count in (0, 1, 1_001)] == ["0 rows", "1 row", "1,001 rows"]
    assert [counted(count, "entry", "entries") for count in (1, 2)] == ["1 entry", "2 entries"]


def test_the_guard_speaks_of_one_label():
    def summary(state, labels):
        return GuardReport(state, labels, {}, {}, 0, []).summary

    assert summary("learning", 1) == "learning from 1 label"
    assert summary("damped", 1) == "1 label does some harm, so its effect is reduced"
    assert summary("damped", 2) == "2 labels do some harm, so their effect is reduced"
