"""News, History and Health, over events written straight into the tagged stream."""

from datetime import UTC, datetime, timedelta
from random import Random

import msgspec
import pytest
from bs4 import BeautifulSoup
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from bankwire import Article
from tests.support import banking, sport, wait_until
from tests.worker.archive.events import NOW, publish
from worker.archive.database import Archive
from worker.archive.following import caught_up
from worker.desk import charts
from worker.settings import Settings
from worker.store.review_queue import Audit


def read(visitor, path, **query):
    def is_read():
        text = visitor.get(path, params=query or None).raise_for_status().text
        return "still reading" not in text and BeautifulSoup(text, "lxml")

    # Twice: the archive can finish between a page's query and its notice.
    wait_until(is_read)
    return wait_until(is_read)


def leads(page):
    return [each.text for each in page.select(".rows > li > .row .headline")]


@pytest.fixture
def visitor(start_desk):
    return start_desk().visitor("Asha")


def test_filters_and_search_combine(client, visitor):
    publish(client, "a", title="Café loans rise", banks=["HDFC Bank"], source="Ledger")
    publish(client, "b", title="बैंक ऋण बढ़ा", summary="US loans", kind="tip", source="Ledger")
    client.redis.xadd(client.keys.tagged, {"data": "not an event"})
    publish(client, "c", title="Useful oil", label="Global", banks=["HDFC Bank Two", "SBI"])
    a, b, c = "Café loans rise", "बैंक ऋण बढ़ा", "Useful oil"
    for query, wanted in (
        ({}, [c, b, a]),
        ({"label": "Global"}, [c]),
        ({"company": "HDFC Bank"}, [a]),
        ({"kind": "tip"}, [b]),
        ({"source": "Ledger", "q": "LOAN"}, [b, a]),
        ({"q": "rise, cafe"}, [a]),
        ({"q": "बैंक"}, [b]),
        ({"q": "us"}, [b]),
        ({"q": "oil OR loans"}, []),
        ({"q": "loans", "label": "Global"}, []),
    ):
        assert leads(read(visitor, "/news", **query)) == wanted, query
    options = read(visitor, "/news").select("select:not([name=risk]) option[value!='']")
    choices = ["HDFC Bank", "HDFC Bank Two", "SBI", "news", "tip", "Ledger"]
    assert [each["value"] for each in options] == choices

    publish(client, "a", title=a, event="corrected", revision=2, label="Global")
    assert leads(read(visitor, "/news", label="Global")) == [c, a]
    for query, cause in (
        ("news?before=soon", "whole number"),
        ("news?from=yesterday", "must be a date"),
        ("news?from=2027-01-02&to=2027-01-01", "must not be after"),
        ("news.xlsx?risk=dire", "Unknown risk"),
        ("?day=0001-01-01", "in the years"),
    ):
        reply = visitor.get(f"/{query}")
        assert reply.status_code == 400 and cause in reply.text
    assert leads(read(visitor, "/news", **{"from": "0001-01-01", "to": "9999-12-31"})) == [c, b, a]


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(st.characters(codec="utf-8") | st.sampled_from("\"*:^()-%_'\\"), max_size=20))
def test_nothing_typed_is_search_syntax(visitor, text):
    others = dict.fromkeys(("q", "source", "topic", "story", "part"), text)
    assert visitor.get("/news", params=others).status_code == 200
    reply = visitor.get("/news", params={"company": text, "part": ""})
    assert reply.status_code == 200 or "is not a company's name" in reply.text


@pytest.mark.parametrize("query", ["", "q=even"])
def test_paging_shows_each_story_once_with_its_copies_folded(client, visitor, query):
    chance, stories = Random(0), {}
    for number in range(700):
        story, title = f"s{chance.randrange(150)}", f"{number} {('even', 'odd')[number % 2]}"
        publish(client, str(number), story=story, title=title)
        stories.setdefault(story, []).append(title)
    newest = (
        max((t for t in titles if query[2:] in t), key=_number, default=None)
        for titles in stories.values()
    )
    shown, path = [], f"news?{query}"
    while path:
        page = read(visitor, f"/{path}")
        shown += leads(page)
        for item in page.select(".rows > li"):
            titles = {each.text for each in item.select(".headline")}
            (whole,) = (set(each) for each in stories.values() if titles & set(each))
            matching = {title for title in whole if query[2:] in title}
            assert titles <= matching and len(titles) == min(len(matching), 11)
        path = (older := page.select_one("[rel=next]")) and older["href"]
    assert shown == sorted(filter(None, newest), key=_number, reverse=True)


def _number(title):
    return int(title.split()[0])


def test_history_shows_disagreements_until_they_end(client, worker, visitor):
    worker.tag(banking("b1"), sport("s1"))
    for given_label in (
        ("b1", "Global", "Asha"),
        ("b1", "Banking", "Asha"),
        ("s1", "Global", "Asha"),
        ("s1", "Banking", "Ravi"),
    ):
        client.label(*given_label)
    worker.drain()
    rows = read(visitor, "/history").select(".row")
    assert [bool(row.select("[value=undo]")) for row in rows] == [False, True, True, False]
    disputed = read(visitor, "/history", disputed=1).select(".given .warn")
    assert [each.text for each in disputed] == ["Asha says Global"]
    assert len(read(visitor, "/history", labeler="Ravi").select(".row")) == 1

    for step, is_disputed in (
        (lambda: client.label("s1", "Banking", "Ravi"), False),
        (lambda: client.label("s1", "Banking", "Ravi"), False),
        (lambda: client.label("s1", "Global", "Asha"), True),
        (lambda: client.undo("s1", "Asha"), False),
        (lambda: client.undo("s1", "Ravi"), True),
        (lambda: client.undo("s1", "Ravi"), False),
    ):
        step()
        worker.drain()
        assert len(read(visitor, "/history", disputed=1).select(".row")) == is_disputed
    assert len(read(visitor, "/history").select(".undone")) == 3


def test_volume_is_counted_by_indian_days(client):
    for name, hours, label in (("a", 1, "Banking"), ("b", 2, "Global"), ("c", 99, "Global")):
        publish(client, name, label=label, published=NOW - timedelta(hours=hours))
    publish(client, "old", published=NOW - timedelta(days=400))
    copy = caught_up(Settings(), client)
    bars = {name: dict(counts) for name, counts in charts.volume(copy, NOW).bars if counts}
    assert bars == {"11 Jan": {"Banking": 1}, "10 Jan": {"Global": 1}, "06 Jan": {"Global": 1}}


def test_health_charts_accuracy_and_recall_and_lists_faults(site, client):
    visitor = site.visitor()
    assert "needs 20 more audit items" in read(visitor, "/health").text
    site.queue(*(Article(banking().title, id=f"b{n}") for n in range(10)), frozen_label="Global")
    for number in range(10):
        client.label(f"b{number}", "Global" if number < 3 else "Banking", "Asha")
    risks = [("watch", "watch"), ("none", "serious")]
    audits = [
        Audit(str(n), 0.1, "Banking" if n < 15 else "Global", "Banking", "Banking", risks[n < 2])
        for n in range(20)
    ]
    client.redis.zadd(client.keys.audits, {msgspec.json.encode(each): 4e9 for each in audits})
    client.redis.xadd(client.keys.articles, {"summary": "no title"})
    wait_until(lambda: client.redis.xlen(client.keys.dead))
    site.settle()
    page = read(visitor, "/health")
    assert [each.text for each in page.select(".legend :is(.frozen, .live)")] == [
        "Frozen 30%",
        "Live 70%",
    ]
    assert [each.text for each in page.select(".intervals strong")[:2]] == ["75%", "100%"]
    assert "10% of risky articles were tagged with no risk" in page.text
    assert "dead letters" in page.select_one(".overall").text
    assert "the article has no title" in page.text


def test_an_edit_is_found_by_its_new_words_and_a_date_shows_the_day_given(client, visitor):
    published = {"published": datetime(2026, 12, 14, 18, 30, tzinfo=UTC), "date_only": True}
    publish(client, "a", title="Private lender faces probe", **published)
    assert leads(read(visitor, "/news", q="private")) == ["Private lender faces probe"]
    edit = {"event": "corrected", "revision": 2, "reason": "edit", "banks": ["Kestrel Bank"]}
    publish(client, "a", title="Kestrel Bank faces probe", **edit, **published)
    page = read(visitor, "/news", q="kestrel", company="Kestrel Bank")
    assert leads(page) == ["Kestrel Bank faces probe"]
    assert page.select_one(".rows time").text == "15 Dec 2026"
    assert leads(read(visitor, "/news", q="private")) == []


def test_news_outlives_redis_and_the_desk(client, start_desk):
    publish(client, "kept")
    assert leads(read(start_desk().visitor(), "/news")) == ["kept"]
    client.redis.flushall()
    visitor = start_desk().visitor()
    assert leads(read(visitor, "/news")) == ["kept"]
    assert "may have a gap" in read(visitor, "/health").select_one(".overall").text


def test_review_goes_on_while_the_archive_is_damaged(start_desk):
    path = Archive(Settings()).path
    path.parent.mkdir()
    path.write_text("not SQLite" * 100)
    visitor = start_desk().visitor("Asha")
    assert visitor.get("/review").status_code == 200
    news = visitor.get("/news")
    assert news.status_code == 503 and "restore a backup" in news.text
