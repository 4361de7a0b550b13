from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bankwire import article_id, clean_url

SITE = "https://news.example"
TIMES = "https://economictimes.indiatimes.com"
MONEYCONTROL = "https://www.moneycontrol.com"


def by_url(url, title="Title"):
    return article_id(url, "Ledger", title, None)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (f"{SITE}/a", "HTTP://WWW.News.Example:80/a/#top"),
        (f"{SITE}/a", "news.example/a?UTM_source=x&fbclid=1&ref=rss"),
        (f"{SITE}/v?a=1&b=2", f"{SITE}/v?b=2&a=1"),
        (f"{SITE}/café", f"{SITE}/caf%C3%A9"),
        (f"{SITE}/mill-adds-a-loom-9000101.html", f"{SITE}/mill-grows-9000101.html"),
        (f"{SITE}/biz/mill-adds-a-loom/9000101/", f"{SITE}/biz/mill-grows-again/9000101"),
        (f"{SITE}/mill-adds/articleshow/9000101.cms", f"{SITE}/mill-grows/articleshow/9000101.cms"),
        (f"{TIMES}/a/b/articleshow/9000000.cms", "https://m.economictimes.com/c/d/9000000.cms?x=1"),
        (f"{MONEYCONTROL}/news/a-9000101.html", f"{MONEYCONTROL}/banking/b-article-9000101.html"),
        ("https://www.ndtvprofit.com/a/b-c-9000101", "https://www.ndtvprofit.com/d/e-f-9000101"),
        ("https://www.ndtvprofit.com/a/b-c-d", "https://www.ndtvprofit.com/a/b-c-d?src=story"),
    ],
)
def test_one_article(one, other):
    assert by_url(one) == by_url(other, "An edited title")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (f"{SITE}/view?id=7", f"{SITE}/view?id=8"),
        (f"{SITE}/view?source=7", f"{SITE}/view?source=8"),
        (f"{SITE}/aB", f"{SITE}/Ab"),
        (f"{SITE}/#/story/1", f"{SITE}/#/story/2"),
        (f"{SITE}:8001/a", f"{SITE}:8002/a"),
        (f"{SITE}/a-b-c-9000101", "https://other.example/a-b-c-9000101"),
        (f"{SITE}/news/a-b-c-9000101", f"{SITE}/video/d-e-f-9000101"),
        (f"{SITE}/news/9000101", f"{SITE}/video/9000101"),
        (f"{SITE}/top-news/9000101", f"{SITE}/top-videos/9000101"),
        (f"{SITE}/a-b-c-9000101?post=1", f"{SITE}/a-b-c-9000101?post=2"),
        (f"{MONEYCONTROL}/a-9000101.html", f"{MONEYCONTROL}/b_9000101.html"),
        (f"{MONEYCONTROL}/story.php?id=1", f"{MONEYCONTROL}/story.php?id=2"),
        *(
            (f"{SITE}/gold-price-on-{number}.html", f"{SITE}/bank-news-on-{number}.html")
            for number in ("2026", "100001", "20261215", "15122026", "2500000", "1800112211")
        ),
    ],
)
def test_two_articles(one, other):
    assert by_url(one) != by_url(other)


@pytest.mark.parametrize("url", ["", " ", "N/A", "null", "#", SITE, f"{SITE}/?utm_source=x"])
def test_without_an_articles_url_source_title_and_date_decide(url):
    day = datetime(2026, 12, 15, tzinfo=UTC)
    facts = [("A", "T u", day), ("B", "T u", day), ("A", "V", day), ("A", "T u", None)]
    assert len({article_id(url, *each) for each in facts}) == 4
    assert article_id(url, "A", " T\n u", day) == article_id("", "A", "T u", day)


def test_ids_are_stable_across_releases():
    assert by_url(f"{SITE}/mill-adds-a-loom-9000101.html") == "b98c4d7b4e3e87627b8d"


@given(st.sampled_from(["", "https://", f"{SITE}/", f"{SITE}/a?"]), st.text())
def test_cleaning_changes_no_id(start, rest):
    assert by_url(clean_url(start + rest)) == by_url(start + rest)


@given(st.lists(st.integers(1, 10**15), min_size=2, unique=True))
def test_different_numbers_never_merge(numbers):
    assert len({by_url(f"{SITE}/a-b-c-{number}.html") for number in numbers}) == len(numbers)
