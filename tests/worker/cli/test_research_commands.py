import csv
import io
import json
import random
import subprocess
import sys
from collections import Counter

import pytest
from typer.testing import CliRunner

from models.data.examples import training_examples
from models.data.rows import read_rows
from models.errors import DataError
from models.training.train import train
from tests.models.invented import invent
from worker.cli.app import app

EXAMPLES = invent({"Cooking": 30, "Gardens": 20, "Sailing": 10})


def run(*arguments):
    """In this process, which has imported the libraries already."""
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def save(tmp_path):
    def write(header, rows):
        with (path := tmp_path / "rows.csv").open("w", newline="") as file:
            csv.writer(file).writerows([header, *rows])
        return path

    return write


def partly(blank=""):
    return [[each.title, blank if at % 3 else each.label] for at, each in enumerate(EXAMPLES)]


def records(result):
    return list(csv.DictReader(io.StringIO(result.stdout)))


def test_the_default_comparison_of_texts_includes_our_model(save, tmp_path):
    file = save(["text", "label"], [*([e.title, e.label] for e in EXAMPLES), ["no label", ""]])
    result = run("compare", file, "--protocol", "split", "--json", "--html", tmp_path / "r.html")
    report = json.loads(result.stdout)
    assert (report["rows"], report["skipped"]) == (60, 1)
    assert "row 62: it has no label" in result.stderr
    cells = {(cell["learner"], cell["sampler"]): cell["result"] for cell in report["cells"]}
    assert len(cells) == 10
    assert cells["bankwire", "none"]["classes"]["Cooking"]["f1"] > 0.9
    assert "<svg" in (tmp_path / "r.html").read_text()


def test_a_table_is_compared_by_both_protocols(save):
    draw = random.Random(0)
    rows = [[draw.gauss(9 * (n % 2), 1), draw.choice(["Mr", "Ms"]), n % 2] for n in range(40)]
    file = save(["debt", "title", "late"], rows)
    options = ["--table", "--column", "label=late", "--learners", "logistic", "--samplers", "none"]
    result = run("compare", file, *options)
    assert "1 of numbers and 1 of categories" in result.stderr
    assert "75/25 split" in result.stdout and "5-fold cross-validation" in result.stdout
    scores = [line.split()[2] for line in result.stdout.splitlines() if line.startswith("logistic")]
    assert scores == ["1.000", "1.000"]


def test_keywords_limit_what_is_read(save, tmp_path):
    file = save(["text", "label"], ([each.title, each.label] for each in EXAMPLES))
    (keywords := tmp_path / "keywords.txt").write_text("\ufeffunheard\r\nunseen\r\n")
    result = run("compare", file, "--preset", "vijayarani", "--keywords", keywords, "--json")
    cells = json.loads(result.stdout)["cells"]
    assert [cell["result"]["shares"]["set_aside"] for cell in cells] == [1] * 4


def test_an_unknown_learner_is_answered_with_the_known_ones(save):
    result = run("compare", save(["text", "label"], []), "--learners", "svn")
    assert result.exit_code == 2
    assert "linear-svm" in result.stderr


def test_without_the_extra_the_daemon_loads_and_compare_says_what_to_install():
    script = (
        "import sys; sys.modules.update(imblearn=None, snowballstemmer=None);"
        "import worker.cli.run, worker.tagging.tagger, models.lab.annotation;"
        "from worker.cli.app import main; main()"
    )
    command = [sys.executable, "-c", script, "compare", "rows.csv"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr.endswith("pip install '.[lab]'\n")
    assert result.stderr.count("\n") == 1


def test_annotate_keeps_given_labels_marks_its_own_and_feeds_train(save, tmp_path):
    rows = partly()
    rows[0][1] = "SAILING"  # wrong, and spelled another way
    result = run("annotate", save(["Headline", "Label"], rows), "--review", 3)
    out = records(result)
    assert [each["Headline"] for each in out] == [title for title, _ in rows]
    for (_, label), record in zip(rows, out, strict=True):
        if label:
            assert (record["label"], record["labelled_by"]) == (label, "given")
        else:
            assert record["labelled_by"] == "model-labelled"
            assert record["needs_review"] == str(float(record["confidence"]) < 0.8)
    lowest = min(range(60), key=lambda at: float(out[at]["confidence"] or 2))
    listed = [line for line in result.stderr.splitlines() if line.startswith("Least sure")]
    assert len(listed) == 3 and f"row {lowest + 2}," in listed[0]
    (filled := tmp_path / "filled.csv").write_text(result.stdout)
    examples = training_examples(read_rows(filled), {"label": ()}, print)
    assert sum(a.label == b.label for a, b in zip(examples, EXAMPLES, strict=True)) >= 54
    held_out = train(examples).classifiers["label"].reference.labels
    given = Counter(each.label for each in examples if not each.guessed)
    assert (given.total(), len(held_out)) == (20, sum(max(5, count) for count in given.values()))


def test_annotating_again_keeps_marks_and_takes_corrections(save):
    first = records(run("annotate", save(["text", "label"], partly())))
    first[1] |= {"label": "Gardens", "labelled_by": ""}
    first[2]["label"] = ""
    second = records(run("annotate", save(list(first[0]), (each.values() for each in first))))
    assert second[3:] == first[3:]
    assert list(second[1].values())[1:4] == ["Gardens", "given", ""]
    assert (second[2]["label"], second[2]["labelled_by"]) == ("Cooking", "model-labelled")


def test_no_cell_is_lost_and_a_bad_row_stops_nothing(save):
    rows = [[*row, "mine", "=1+1"] for row in [*partly(), ["", ""]]]
    file = save(["text", "kind", "label", "confidence"], rows)
    result = run("annotate", file, "--column", "label=kind")
    out = records(result)
    assert result.exit_code == 1
    assert {(each["input_label"], each["input_confidence"]) for each in out} == {("mine", "'=1+1")}
    assert all(each["label"] for each in out[:-1])
    assert (out[-1]["label"], out[-1]["error"]) == ("", "row 62: it has no text")


def test_a_label_that_may_mean_none_must_be_explained(save):
    file = save(["text", "label"], partly("NA"))
    with pytest.raises(DataError, match=r"row 3: .* give --blank 'NA'"):
        run("annotate", file)
    lines = run("annotate", file, "--blank", "NA", "--json").stdout.splitlines()
    assert {json.loads(line)["label"] for line in lines} == {"Cooking", "Gardens", "Sailing"}


def test_a_piped_comparison_keeps_its_lines_in_order(save, cli, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    file = save(["text", "label"], ([each.title, each.label] for each in EXAMPLES))
    done = cli("compare", file, "--learners", "logistic", "--protocol", "Both", check=True)
    assert done.stdout.splitlines()[:4] == [
        "60 rows used, 0 left out.",
        "Cooking 30, Gardens 20, Sailing 10",
        "",
        "75/25 split",
    ]
