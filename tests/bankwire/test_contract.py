from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

import bankwire
from bankwire import Article, BankwireError, Client, Keys, without_secrets

trimmed = st.text(max_size=30).map(str.strip)
seconds = st.datetimes(datetime(1995, 1, 1), datetime(2090, 1, 1), timezones=st.just(UTC))  # noqa: DTZ001


def test_exports_are_listed():
    assert sorted(name for name in vars(bankwire) if name[0] != "_") == sorted(bankwire.__all__)


@given(trimmed.filter(bool), trimmed, trimmed, st.none() | seconds)
def test_an_article_survives_its_stream_entry(title, summary, source, published):
    moment = published and published.replace(microsecond=0)
    article = Article(title, summary, source=source, published=moment)
    assert Article.from_fields(article.to_fields()) == article


def test_a_supplied_id_is_kept_as_it_is():
    assert Article.from_fields({"title": "A", "id": " Odd:Id "}).id == " Odd:Id "


def test_a_class_has_a_stream_under_the_prefix():
    assert Keys("desk").tagged_as("Non-Banking") == "desk:tagged:non-banking"
    assert Keys().tagged_as("M&A news") == "bankwire:tagged:m-a-news"


def test_submit_leaves_out_what_is_already_queued(client):
    one, two = Article("One"), Article("Two")
    assert client.submit([one, one]) == [True, False]
    assert client.submit([two, one]) == [True, False]
    assert client.redis.xlen(client.keys.articles) == 2


def test_articles_lost_with_their_stream_can_be_sent_again(client):
    client.submit([Article("One")])
    client.redis.delete(client.keys.articles)
    assert client.submit([Article("One")]) == [True]


def test_a_url_cannot_change_the_shape_of_replies(redis_url):
    with Client(f"{redis_url}?protocol=3&legacy_responses=false&decode_responses=true") as client:
        client.redis.xadd("stream", {"a": "b"}, id="1-0")
        assert client.redis.xread({"stream": 0}) == [[b"stream", [(b"1-0", {b"a": b"b"})]]]


@pytest.mark.parametrize(
    "url",
    [
        "redis://user:hunter2@host:6379/0",
        "rediss://:hunter2@host",
        "redis://host?password=hunter2",
        "redis://host?password=x@hunter2",
        "redis://:a@b/hunter2?#@host",
        ":hunter2@host",
    ],
)
def test_a_printed_url_has_no_password(url):
    assert "hunter2" not in without_secrets(url)
    assert "host" in without_secrets(url)


@pytest.mark.parametrize("url", ["localhost:6379", "redis://:hunter2@host:port", "redis://h?x=1"])
def test_a_wrong_url_is_named(url):
    with pytest.raises(BankwireError, match="redis_url") as error:
        Client(url)
    assert "hunter2" not in str(error.value)
