import csv
import json
import os
import subprocess
import sys
import zipfile
from datetime import UTC, date, datetime, timedelta

import pytest
from python_calamine import CalamineWorkbook

from bankwire import Company, parse_time
from tests.worker.archive.events import publish

AWKWARD = ("=HYPERLINK(1)", "{=1+1}", "2026", "<r><t>x</t></r>", "mailto:a@b.example")


def sheet(path):
    return (
        CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python()
    )


def test_a_spreadsheet_is_fit_to_forward(client, catch_up, cli, book, tmp_path):
    title, url = "Zorvan Steel defaults on ₹5 crore", "https://news.example/a?b=1#c"
    answers = {"risk": "serious", "topic": "default", "published": parse_time("2026-12-15 23:30")}
    publish(client, "a", title=title, url=url, **answers)
    dated = {"published": parse_time("2026-12-14"), "date_only": True}
    publish(client, "b", title="Ibis & Heron Sugars buys Zorvan Steel", **dated)
    catch_up()
    in_tokyo = {"env": os.environ | {"TZ": "Asia/Tokyo"}}
    done = cli("search", "--watched", "--watchlist", book, "--xlsx", "out.xlsx", **in_tokyo)
    assert "Wrote 2 rows" in done.stderr
    header, first, second = (row[:8] for row in sheet(tmp_path / "out.xlsx"))
    assert header == ["date", "company", "risk", "topic", "headline", "link", "exposure", "account"]
    company, when = "M/s Zorvan Steel Pvt Ltd", datetime(2026, 12, 16, 3)  # noqa: DTZ001
    assert first == [when, company, "serious", "default", title, url, 120.5, "0042"]
    assert (second[0], *second[6:]) == (date(2026, 12, 14), "45 | 120.5", "=1+1 | 0042")

    text = cli("search", "--csv", "--watchlist", book, "--timezone", "Asia/Kolkata").stdout
    rows = list(csv.reader(text.removeprefix("\ufeff").splitlines()))
    assert rows[0][:8] == header
    assert [row[0] for row in rows[1:]] == ["2026-12-15 23:30:00", "2026-12-14"]
    assert rows[2][7] == "'=1+1 | 0042"


def test_search_gives_the_id_that_label_needs(client, catch_up, cli):
    publish(client, "a7", title="Zorvan Steel defaults")
    catch_up()
    assert cli("search", "zorvan").stdout.endswith("  id=a7\n")


def test_a_borrower_that_is_listed_twice_has_both_exposures(client, catch_up, cli, tmp_path):
    (tmp_path / "loans.csv").write_text("id,name,exposure\n1,Zorvan Steel,10\n2,Zorvan Steel,20\n")
    publish(client, "a", title="Zorvan Steel defaults", published=datetime.now(UTC))
    catch_up()
    for command in ("search", "brief"):
        assert '"10 | 20"' in cli(command, "--csv", "--watchlist", "loans.csv").stdout


def test_text_stays_text_in_a_workbook_and_a_terminal(client, catch_up, cli, tmp_path):
    links = ("file:///x", "HTTP://NEWS.EXAMPLE", f"https://news.example/{'%' * 900}", "", "=1")
    for title, url in zip(AWKWARD, links, strict=True):
        publish(client, title, url=url, source="\x1b[2J")
    catch_up()
    assert cli("search", "--xlsx", "out.xlsx").stderr == "Wrote 5 rows to out.xlsx\n"
    cells = [(row[4].strip(), row[5]) for row in sheet(tmp_path / "out.xlsx")[:0:-1]]
    assert cells == list(zip(AWKWARD, links, strict=True))
    with zipfile.ZipFile(tmp_path / "out.xlsx") as workbook:
        xml = workbook.read("xl/worksheets/sheet1.xml")
    assert b"<f" not in xml and b"hyperlink" not in xml
    assert "\x1b" not in cli("search").stdout


def test_dates_limits_and_the_pointer_from_export(client, catch_up, cli):
    for hour in range(72):
        at = parse_time("2026-12-14") + timedelta(hours=hour)
        publish(client, str(hour), published=at)
    catch_up()
    day = cli("search", "--from", "15 Dec 2026", "--to", "2026-12-15", "--json").stdout
    assert [json.loads(line)["id"] for line in day.splitlines()] == [*map(str, range(47, 23, -1))]
    shown = cli("search")
    assert len(shown.stdout.splitlines()) == 50 and "give --limit" in shown.stderr
    assert len(cli("search", "--limit", 60).stdout.splitlines()) == 60
    exported = cli("export", "--redis-url", client.url, "--until", "2026-12-20")
    assert not exported.stdout and "bankwire search --from" in exported.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["search", "--topic", "frawd"], "unknown topic 'frawd': use one of fraud"),
        (["search", "--from", "today", "--to", "yesterday"], "--from must be earlier"),
        (["search", "--company", " - "], "is not a company's name"),
        (["search", "--json", "--csv"], "choose one of"),
        (["brief", "--timezone", "Mars"], "not a time zone"),
        (["brief", "--demo"], "there is no archive"),
    ],
)
def test_a_wrong_request_is_refused_by_name(client, catch_up, cli, arguments, cause):
    publish(client, "a", topic="fraud")
    catch_up()
    done = cli(*arguments)
    assert done.returncode and cause in done.stderr and "Traceback" not in done.stderr


def test_brief_covers_the_last_day_in_every_form(client, catch_up, cli, tmp_path):
    now = datetime.now(UTC).replace(microsecond=0)
    for name, hours in (("fresh", 0), ("stale", 25)):
        fields = {"published": now - timedelta(hours=hours), "topic": "fraud", "risk": "serious"}
        publish(client, name, banks=["Kestrel Bank"], **fields)
    catch_up()
    row = json.loads(cli("brief", "--json", "--html", "b.html", "--xlsx", "b.xlsx").stdout)
    assert [row[name] for name in ("story", "title", "topic", "risk", "copies")] == [
        *("fresh", "fresh", "fraud", "serious", 1)
    ]
    assert [each["name"] for each in row["companies"]] == ["Kestrel Bank"]
    assert "1 serious" in (tmp_path / "b.html").read_text()
    assert sheet(tmp_path / "b.xlsx")[1][1:5] == ["Kestrel Bank", "serious", "fraud", "fresh"]
    assert "[serious] stale" in cli("brief", "--from", "2d").stdout


@pytest.mark.parametrize("company", ["sbi", "Zorvan Steel"])
def test_a_search_for_what_was_tagged_loads_no_model(client, catch_up, company):
    named = {"banks": ["State Bank of India"], "companies": [Company("Zorvan Steel", "ZS", False)]}
    publish(client, "a", title="SBI gains", summary="Zorvan Steel repays", **named)
    catch_up()
    program = (
        "import sys; from worker.cli.app import app;"
        "app(['search', 'gains', '--company', sys.argv[1]], standalone_mode=False);"
        "print({'numba', 'numpy', 'jinja2'} & {*sys.modules})"
    )
    printed = subprocess.check_output([sys.executable, "-c", program, company], text=True)
    assert printed.endswith("SBI gains  id=a\nset()\n")
