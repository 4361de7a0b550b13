"""What the commands make of awkward files."""

import csv
import io
import json
import os
import subprocess

import pytest
from typer.testing import CliRunner

from models.errors import DataError
from models.names.lenders import read_lenders
from models.names.watchlist import read_watchlist
from tests.models.data.excel import workbook
from tests.support import BANKWIRE, banking
from worker.cli.app import app
from worker.store.label_log import lessons, read_log

DATED = "title,label,date\nTea firms,Global,01/02/2026\nJute slips,Global,13/01/2026\n"


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def save(tmp_path):
    def write(content):
        (tmp_path / "rows").write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "rows"

    return write


def test_submit_takes_the_order_of_dates_from_a_later_row_of_standard_input(cli, client, redis_url):
    cli("submit", "-", "--redis-url", redis_url, input=DATED, check=True)
    published = [fields[b"published"] for _, fields in client.redis.xrange(client.keys.articles)]
    assert published == [b"2026-01-31T18:30:00Z", b"2026-01-12T18:30:00Z"]


def test_replay_can_sort_by_such_dates(save):
    assert "Keeping the file's order" not in run("replay", save(DATED), "--fast").stderr


def test_import_takes_only_true_labels_and_lists_the_rows_it_refuses(bankwire, client, save):
    rows = [
        {"text": "Tea firms", "label": ["Global"], "date": "13/01/2026"},
        {"text": "Jute slips", "label": "Global", "answer": "accept", "date": "01/02/2026"},
        {"text": "Rain due", "label": "Banking", "answer": "reject"},
        {"text": "Fog lifts", "label": "Global", "date": "soon"},
    ]
    path = save("\n".join(map(json.dumps, rows)))
    done = run("import", path, "--json")
    refused = [each.split(": ")[0] for each in json.loads(done.stdout)["refused"]]
    assert (done.exit_code, refused) == (1, [f"{path}, row 3", f"{path}, row 4"])
    standing = {entry.article.title: entry.label for entry in lessons(read_log(client))}
    assert standing == {"Tea firms": "Global", "Jute slips": "Global"}


def test_classify_writes_all_sheets_under_one_header(save):
    path = save(workbook([["Title", "n"], ["Rain", 1]], [["Desk", "Headline"], ["East", "Sun"]]))
    rows = csv.DictReader(io.StringIO(run("classify", path, "--fast").stdout))
    assert [(row["Title"], row["n"], row["Desk"]) for row in rows] == [
        ("Rain", "1", ""),
        ("Sun", "", "East"),
    ]


def test_the_encoding_option_is_named_only_where_there_is_one(save):
    path = save("name,title\nCafé Finance,Café opens".encode("cp1252"))
    assert "--encoding" in run("classify", path, "--fast").stderr
    for read in (read_watchlist, read_lenders):
        with pytest.raises(DataError, match=r"row 2: it is not UTF-8: save the file as UTF-8$"):
            read(path)


def into_closed_pipe(*arguments):
    """The exit status of a command whose output and errors no one reads."""
    read, write = os.pipe()
    os.close(read)
    with os.fdopen(write) as pipe:
        return subprocess.run([BANKWIRE, *arguments], stdout=pipe, stderr=pipe).returncode


def test_a_closed_pipe_ends_a_command_that_only_prints(worker, redis_url, save):
    worker.tag(banking())
    assert into_closed_pipe("tail", "--redis-url", redis_url) == 0
    assert into_closed_pipe("export", "--csv", "--redis-url", redis_url) == 0
    assert into_closed_pipe("classify", save(DATED), "--fast") == 0


def test_other_commands_finish_their_work_and_keep_their_status(client, redis_url, save, tmp_path):
    path, report = save(DATED.replace("\n", "\n,Global,\n", 1)), tmp_path / "report.html"
    assert into_closed_pipe("evaluate", path, "--fast", "--html", report) == 0
    assert "Global" in report.read_text()
    assert into_closed_pipe("submit", path, "--redis-url", redis_url) == 1
    assert client.redis.xlen(client.keys.articles) == 2
