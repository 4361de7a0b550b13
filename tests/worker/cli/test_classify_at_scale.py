"""`classify --fast` on more rows than one batch, which other processes then share."""

import csv
import io
import json
import subprocess

import pytest

from models.model import Model
from models.text import Item
from tests.models.invented import STORIES
from tests.support import BANKWIRE

TITLES = [f"{title} {number}" for number in range(7_000 // len(STORIES)) for title in STORIES]


@pytest.fixture
def rows(tmp_path):
    path = tmp_path / "rows.jsonl"
    path.write_text("".join(json.dumps({"title": title}) + "\n" for title in TITLES))
    return path


def test_rows_keep_their_order_and_answers_and_bad_ones_are_named(cli, rows):
    lines = rows.read_text().splitlines()
    rows.write_text("\n".join([*lines[:5_000], "", "{broken", *lines[5_000:]]))
    result = cli("classify", "--fast", rows)
    tagged = [json.loads(line) for line in result.stdout.splitlines()]
    assert (result.returncode, tagged.pop(5_000)["line"]) == (1, "{broken")
    assert "row 5002: it is not a JSON object" in result.stderr
    expected = Model.load(fast=True).classify([Item(title) for title in TITLES])
    assert [(row["title"], row["probabilities"], row["topic"]) for row in tagged] == [
        (title, each.probabilities, each.topic)
        for title, each in zip(TITLES, expected, strict=True)
    ]


def test_a_table_has_one_header(cli, tmp_path):
    with (tmp_path / "rows.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("n", "title"), *enumerate(TITLES)])
    output = cli("classify", "--fast", tmp_path / "rows.csv").stdout
    assert [row["title"] for row in csv.DictReader(io.StringIO(output))] == TITLES


def test_no_process_outlives_a_killed_command(rows):
    command = [BANKWIRE, "classify", "--fast", rows]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as running:
        assert all(running.stdout.readline() for _ in range(2_500))
        running.kill()
        # The pipe closes only when every process that shares it has ended.
        running.communicate(timeout=20)
