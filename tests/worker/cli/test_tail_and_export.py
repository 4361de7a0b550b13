import csv
import io
import json
import subprocess

import pytest

from bankwire import Article
from tests.support import BANKWIRE, Worker, banking, sport


@pytest.fixture
def bankwire(cli, client, tmp_path, monkeypatch):
    monkeypatch.setenv("BANKWIRE_REDIS_URL", client.url)
    (watchlist := tmp_path / "watch.csv").write_text("name\nZorvan\n")
    worker = Worker(client, watchlist=watchlist)
    worker.tag(
        banking("first"),
        banking("copy"),
        sport("sponsor", summary="State Bank of India and Zorvan paid for the cricket stadium."),
        Article("Buy SBI; target of Rs 900: Heron Broking", id="tip"),
        Article("=HYPERLINK(1)\x1b[2J", " \t+1;=2", source="@x", id="-odd"),
    )
    client.label("sponsor", "Global", "asha")
    worker.drain()
    return cli


def ids(result):
    assert result.returncode == 0, result.stderr
    return " ".join(json.loads(line)["id"] for line in result.stdout.splitlines())


def test_filters(bankwire):
    for options, expected in {
        "--bank sbi --kind tip --kind news": "sponsor tip sponsor",
        "--first-of-story --kind news": "first sponsor -odd sponsor",
        "--watched --label global": "sponsor",
        "--min-probability 1 --bank SBI --kind news": "sponsor",
        "--until 1h": "",
    }.items():
        assert ids(bankwire("export", *options.split())) == expected, options


def test_tail_counts_back_through_matching_events(bankwire):
    assert ids(bankwire("tail", "--json", "--kind", "tip", "-n", 1, "--limit", 1)) == "tip"
    assert ids(bankwire("tail", "--json", "--until", "2100-01-01", "-n", 2)) == "-odd sponsor"
    lines = bankwire("tail", "--since", "1h", "--limit", 5).stdout.splitlines()
    assert "[copy]" in lines[1] and "watch Zorvan]" in lines[2] and " tip " in lines[3]
    assert "\x1b" not in lines[4]


def test_tail_follows(bankwire, client):
    command = [BANKWIRE, "tail", "--json", "--watched", "-n", "1", "--limit", "2"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as tail:
        assert json.loads(tail.stdout.readline())["revision"] == 2
        client.undo("sponsor", "asha")
        Worker(client).drain()
        assert json.loads(tail.stdout.readline())["revision"] == 3
    assert tail.returncode == 0


def test_a_mistyped_filter_is_an_error_and_not_silence(bankwire):
    assert "Did you mean HDFC Bank?" in bankwire("tail", "--bank", "HDFC Bnk").stderr
    assert "unknown class" in bankwire("export", "--label", "Bankng").stderr


def test_csv_keeps_its_columns_and_holds_no_formula(bankwire):
    text = bankwire("export", "--csv").stdout
    assert text.startswith("\ufeff")
    *_, odd, corrected = rows = list(csv.DictReader(io.StringIO(text[1:])))
    assert [row["previous_label"] != "" for row in rows] == [False] * 5 + [True]
    assert (corrected["decided_by"], corrected["watchlist"]) == ("labeler", "Zorvan")
    starts = [odd[name][:2] for name in ("id", "title", "summary", "source")]
    assert starts == ["'-", "'=", "'+", "'@"]
    assert bankwire("export", "--csv", "--until", "1h").stdout == text.partition("\n")[0] + "\n"


def test_labels_are_chosen_by_class_and_time_alone(bankwire):
    assert ids(bankwire("export", "--labels", "--label", "global", "--since", "1h")) == "sponsor"
    assert ids(bankwire("export", "--labels", "--until", "1h")) == ""
    assert "only by --label" in bankwire("export", "--labels", "--kind", "tip").stderr


def test_people_see_an_edit_as_one_and_a_date_as_the_day_given(cli, client, worker):
    for title in ("Private lender faces probe", "Kestrel Bank faces fraud probe"):
        worker.tag(Article.from_fields({"id": "a", "title": title, "published": "15 Dec 2026"}))
    table = cli("export", "--csv", "--redis-url", client.url).stdout
    rows = csv.DictReader(io.StringIO(table))
    assert [(row["published"], row["reason"]) for row in rows] == [
        ("2026-12-15", ""),
        ("2026-12-15", "edit"),
    ]
    lines = cli("tail", "--limit", 2, "--redis-url", client.url).stdout.splitlines()
    assert ["edited" in line for line in lines] == [False, True]
