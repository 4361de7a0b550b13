import json

import pytest

from models.data.examples import examples_of_classes, training_examples, with_lone_topic_as_class
from models.data.rows import read_rows
from models.errors import DataError
from models.questions import RISKS, answers_of


def load(tmp_path, content, reader=training_examples, known=(), topics=(), risks=RISKS):
    (tmp_path / "rows").write_text(content)
    skipped = {}
    rows = with_lone_topic_as_class(read_rows(tmp_path / "rows"))
    examples = reader(
        rows,
        {"label": known, "topic": topics, "risk": risks},
        lambda row, why: skipped.update({row.number: why}),
    )
    return list(examples), skipped


def test_spellings_of_a_class_join_the_commonest(tmp_path):
    content = "title,label\na,Non-Banking\nb,non banking\nc,Non-Banking\nd,1\ne,1\nf,-1\ng,-1"
    examples, _ = load(tmp_path, content)
    assert [each.label for each in examples] == ["Non-Banking"] * 3 + ["1", "1", "-1", "-1"]


def test_a_known_class_keeps_its_spelling_and_may_have_one_example(tmp_path):
    examples, _ = load(tmp_path, "title,label\na,CAFE\u0301.", known=["Café"])
    assert [each.label for each in examples] == ["Café"]


def test_unusable_rows_are_reported_by_number(tmp_path):
    examples, skipped = load(tmp_path, "title,label\na,X\n,X\nb,\nc,Typo\nd,X")
    assert [each.title for each in examples] == ["a", "d"]
    assert skipped == {
        3: "it has no text",
        4: "it has no label",
        5: "it is the only example of the class 'Typo'",
    }


def test_chosen_rows_and_the_label_log_are_no_random_sample(tmp_path):
    content = "title,label,sampled,log_key\na,X,,\nb,X,Random,\nc,X,uncertain,\nd,X,,k1"
    assert [each.random for each in load(tmp_path, content)[0]] == [True, True, False, False]


def test_a_class_that_the_model_lacks_is_reported(tmp_path):
    examples, skipped = load(tmp_path, "title,label\na,x\nb,Z", examples_of_classes, ["X", "Y"])
    assert ([each.label for each in examples], skipped) == (
        ["X"],
        {3: "the model has no class 'Z'"},
    )


def test_a_missing_column_says_how_to_name_it(tmp_path):
    with pytest.raises(DataError, match="no label column, only title, desk: name it with --column"):
        load(tmp_path, "title,desk\na,X")


def test_a_list_of_one_class_is_that_class(tmp_path):
    labels = [["X"], "['X']", [], ["X", "Y"], [[0, 4, "X"]], "[draft] X"]
    content = "\n".join(json.dumps({"text": "a", "label": label}) for label in labels)
    examples, skipped = load(tmp_path, content, known=["X", "[draft] X"])
    assert [each.label for each in examples] == ["X", "X", "[draft] X"]
    assert skipped == {
        3: "it has no label",
        4: "its label is not one class: ['X', 'Y']",
        5: "its label is not one class: [[0, 4, 'X']]",
    }


@pytest.mark.parametrize("reader", [training_examples, examples_of_classes])
@pytest.mark.parametrize("label", [{"label": "X"}, {"accept": ["X"]}])
def test_only_accepted_answers_give_labels(tmp_path, reader, label):
    answers = ["accept", "reject", "ignore"]
    content = "\n".join(json.dumps({"text": each, "answer": each} | label) for each in answers)
    examples, skipped = load(tmp_path, content, reader, ["X"])
    assert [(each.title, each.label) for each in examples] == [("accept", "X")]
    assert "'reject'" in skipped[2] and "'ignore'" in skipped[3]


def test_a_row_may_lack_any_answer(tmp_path):
    content = "title,Label,Topic,Risk\na,X,Deal,NONE\nb,X,,\n"
    content += "c,,deal,\nd,,,Serious\ne,,,\nf,X,tip,\ng,,tip,"
    examples, skipped = load(tmp_path, content)
    assert [tuple(answers_of(each).values()) for each in examples[:4]] == [
        ("X", "Deal", "none"),
        ("X",),
        ("Deal",),
        ("serious",),
    ]
    assert skipped == {6: "it has no label"}


@pytest.mark.parametrize(
    ("rows", "question"),
    [
        ([{"topic": "X"}, {"topic": "X"}], "label"),
        ([{"topic": "X"}, {"topic": "X", "risk": "none"}], "topic"),
        ([{"topic": "X"}, {"topic": "X"}, {"label": "Y"}], "topic"),
    ],
)
def test_a_topic_is_the_class_only_in_a_file_with_no_other_answers(tmp_path, rows, question):
    content = "\n".join(json.dumps({"title": str(at)} | row) for at, row in enumerate(rows))
    assert answers_of(load(tmp_path, content)[0][0]) == {question: "X"}


def test_an_unusable_topic_or_risk_is_named_and_the_class_is_kept(tmp_path, caplog):
    content = "title,label,topic,risk\na,X,deal,high\nb,X,deal,low\nc,,,high"
    examples, skipped = load(tmp_path, content)
    assert list(map(answers_of, examples)) == [{"label": "X"}] * 2
    assert skipped == {4: "the risk 'high' is not one of none, watch, serious"}
    assert "The topic is not learned" in caplog.text
    assert "row 2: the risk 'high'" in caplog.text and "without their risk: 2" in caplog.text


def test_a_risk_that_one_row_has_costs_only_that_answer(tmp_path, caplog):
    content = "title,label,risk\na,X,none\nb,X,none\nc,X,watch\nd,X,Watch\ne,X,serious"
    examples, _ = load(tmp_path, content, risks=())
    assert [each.risk for each in examples] == ["none", "none", "watch", "watch", ""]
    assert "row 6: it is the only example of the risk 'serious'" in caplog.text


def test_an_exported_row_names_each_answer_that_it_took_from_the_log(tmp_path):
    content = "id,title,label,risk,log_key\nn1,a,X,watch,n1:X\nn2,b,,none,n2:"
    assert [each.log_keys for each in load(tmp_path, content, known=["X"])[0]] == [
        ("n1:X", "n1:risk:watch"),
        ("n2:", "n2:risk:none"),
    ]
