import json
import time
from datetime import UTC, datetime, timedelta

import pytest
import redis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from bankwire import WORKERS, Article, Client
from models.online.live import LiveModel
from tests.support import Worker, banking, dead_letters, events, sport, wait_until
from worker.store.backlog import read_backlog
from worker.store.inbox import BATCH
from worker.store.script import running


def ids(found):
    return [event["id"] for event in found]


def abandon(client, times=1):
    """Deliver all waiting entries to a consumer that dies with them."""
    for position in [">"] + ["0"] * (times - 1):
        client.redis.xreadgroup(WORKERS, "dead", {client.keys.articles: position})


def test_an_article_goes_to_the_stream_of_all_and_of_its_class(client, worker):
    published = datetime.now(UTC).replace(microsecond=0)
    worker.tag(banking(url="https://news.example/a", source="Ledger", published=published), sport())

    (event,) = events(client, "Banking")
    assert ids(events(client)) == ["b1", "s1"]
    assert ids(events(client, "Non-Banking")) == ["s1"]
    assert (event["event"], event["revision"], event["decided_by"]) == ("tagged", 1, "model")
    assert (event["model"], event["backfill"]) == ("default-2+0", False)
    assert (event["url"], event["source"]) == ("https://news.example/a", "Ledger")
    assert event["published"] == f"{published:%Y-%m-%dT%H:%M:%SZ}"
    assert sum(event["probabilities"].values()) == pytest.approx(1, abs=1e-3)
    assert "previous_label" not in event


def test_events_also_go_out_on_channels(client, worker):
    channel = client.redis.pubsub(ignore_subscribe_messages=True)
    channel.subscribe("bankwire:tagged", "bankwire:tagged:banking")
    wait_until(lambda: client.redis.pubsub_numsub("bankwire:tagged:banking")[0][1])
    worker.tag(banking())

    heard = [wait_until(channel.get_message) for _ in range(2)]
    assert [json.loads(message["data"]) for message in heard] == events(client) * 2
    channel.close()


@pytest.mark.parametrize(("days", "backfill"), [(2.9, False), (3.1, True)])
def test_old_articles_are_backfill(worker, days, backfill):
    (event,) = worker.tag(banking(published=datetime.now(UTC) - timedelta(days=days)))
    assert event.backfill is backfill


def test_a_headline_is_published_once_however_it_arrives(client, worker):
    for _ in range(2):
        client.redis.xadd(client.keys.articles, {"title": "One", "id": "same"})
        client.redis.xadd(client.keys.articles, {"title": "Two", "id": "same"})
        client.redis.xadd(client.keys.articles, {"title": "Three", "url": "https://news.example/3"})
        worker.drain()

    assert sorted(event["title"] for event in events(client)) == ["One", "Three", "Two"]
    assert len(set(ids(events(client)))) == 3
    assert client.submit([Article("Two", id="same"), Article("Four", id="same")]) == [False, True]


def test_a_labelled_id_is_never_published_again(client, worker):
    worker.tag(banking())
    client.label("b1", "Banking", "asha")
    worker.drain()
    client.redis.delete(client.keys.published)

    client.redis.xadd(client.keys.articles, banking().to_fields())
    worker.drain()
    assert len(events(client)) == 1


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"summary": "No headline"}, "no title"),
        ({"title": " \n"}, "no title"),
        ({"title": b"Caf\xe9"}, "title is not valid UTF-8"),
        ({b"\xff": "x", "title": "Fine"}, "not valid UTF-8"),
        ({"title": "x" * 5_001}, "title is too large"),
        ({"title": "Fine", "body": "x" * 5_000_000}, "entry is too large"),
        ({"title": "Fine", "published": "sometime"}, "published"),
    ],
)
def test_a_bad_entry_is_set_aside_and_the_rest_go_on(client, worker, fields, reason):
    client.submit([banking()])
    client.redis.xadd(client.keys.articles, fields)
    worker.tag(sport())

    (letter,) = dead_letters(client)
    assert reason in letter["reason"]
    assert letter["stream"] == "bankwire:articles"
    assert len(json.loads(letter["entry"])) == len(fields)
    assert len(letter["entry"]) < 20_000
    assert ids(events(client)) == ["b1", "s1"]


def test_an_entry_that_breaks_the_model_is_set_aside_alone(client, worker, monkeypatch):
    predict = LiveModel.predict

    def fragile(self, texts, fast):
        if any(text.title == "Poison" for text in texts):
            raise ZeroDivisionError
        return predict(self, texts, fast=fast)

    monkeypatch.setattr(LiveModel, "predict", fragile)
    worker.tag(banking(), Article("Poison"), sport())
    assert ids(events(client)) == ["b1", "s1"]
    assert "ZeroDivisionError" in dead_letters(client)[0]["reason"]


def test_what_a_dead_worker_left_is_reclaimed(client):
    worker = Worker(client, reclaim_seconds=0.05)
    client.submit(banking(str(number)) for number in range(1_200))
    abandon(client)

    worker.drain()
    assert sorted(map(int, ids(events(client)))) == list(range(1_200))


def test_a_live_workers_batch_is_left_alone(client, worker):
    client.submit([banking()])
    abandon(client)
    worker.tagger.step()
    assert events(client) == []


def test_a_paused_worker_repeats_nothing_when_it_wakes(client):
    paused, other = Worker(client), Worker(client, reclaim_seconds=0.05)
    client.submit([banking()])
    client.redis.xadd(client.keys.articles, {"summary": "No headline"})
    paused.tagger.take()
    other.drain()

    paused.tagger.step()
    assert (len(events(client)), len(dead_letters(client))) == (1, 1)


def test_an_entry_that_keeps_killing_workers_is_set_aside_but_not_its_batch(client):
    client.redis.xadd(client.keys.articles, {"title": "Poison"})
    client.submit([banking(), sport()])
    for _ in range(20):
        time.sleep(0.02)
        tagger = Worker(client, reclaim_seconds=0.01).tagger
        if not any(fields[b"title"] == b"Poison" for _, fields in tagger.take().entries):
            tagger.step()
        if read_backlog(client).oldest_ms is None:
            break

    assert ids(events(client)) == ["b1", "s1"]
    assert ["worker died" in letter["reason"] for letter in dead_letters(client)] == [True]


def test_an_entry_deleted_while_in_progress_is_reported(client):
    worker = Worker(client, reclaim_seconds=0.01)
    client.submit([banking()])
    abandon(client)
    client.redis.xtrim(client.keys.articles, maxlen=0, approximate=False)
    worker.drain()
    assert "deleted" in dead_letters(client)[0]["reason"]


def test_a_write_that_would_fail_halfway_changes_nothing(client, worker):
    client.redis.set("bankwire:tagged:non-banking", "in the way")
    client.submit([banking(), sport()])
    for _ in range(8):
        with pytest.raises(redis.ResponseError, match="non-banking is a string"):
            worker.tagger.step()
    assert events(client) == []

    client.redis.delete("bankwire:tagged:non-banking")
    worker.drain()
    assert ids(events(client)) == ["b1", "s1"]
    assert dead_letters(client) == []


@pytest.mark.parametrize("count", [2 * BATCH, 2 * BATCH + 7])
def test_a_backlog_is_published_once_and_in_order(client, worker, count):
    client.redis.xadd(client.keys.articles, {"summary": "No headline"})
    for number in [*range(BATCH - 1), 0, *range(BATCH - 1, count - 2)]:
        client.redis.xadd(client.keys.articles, banking(str(number)).to_fields())
    worker.drain()

    assert ids(events(client)) == [str(number) for number in range(count - 2)]
    assert [event["first_of_story"] for event in events(client)].count(True) == 1
    assert len(dead_letters(client)) == 1


def test_a_backlog_that_redis_refuses_is_neither_hoarded_nor_blamed(client, worker):
    client.redis.set("bankwire:tagged:banking", "in the way")
    client.submit(banking(str(number)) for number in range(3 * BATCH))
    for _ in range(8):
        with pytest.raises(redis.ResponseError):
            worker.tagger.step()
        worker.tagger.open()
    assert read_backlog(client).waiting >= BATCH

    client.redis.delete("bankwire:tagged:banking")
    worker.drain()
    assert ids(events(client)) == [str(number) for number in range(3 * BATCH)]
    assert dead_letters(client) == []


def test_a_scripts_unread_reply_reaches_no_other_command(client):
    with pytest.raises(ZeroDivisionError), running(client.redis, "commit", [], []):
        raise ZeroDivisionError
    assert client.redis.echo("mine") == b"mine"


def test_a_user_without_channels_still_publishes_to_streams(client, redis_url):
    client.redis.execute_command("ACL SETUSER quiet reset on >secret ~bankwire:* +@all")
    with Client(redis_url.replace("unix://", "unix://quiet:secret@")) as quiet:
        worker = Worker(quiet)
        worker.tag(banking())
        quiet.label("b1", "Global", "asha")
        worker.drain()
    assert [event["event"] for event in events(client)] == ["tagged", "corrected"]


def test_a_full_redis_refuses_articles_but_finishes_those_it_has(client, worker):
    client.submit([banking()])
    client.redis.config_set("maxmemory", 1)
    try:
        with pytest.raises(redis.OutOfMemoryError):
            client.submit([sport()], wait=False)
        worker.tagger.open()
        worker.drain()
    finally:
        client.redis.config_set("maxmemory", 0)
    assert ids(events(client)) == ["b1"]


def test_any_entry_becomes_an_event_or_a_dead_letter(client, worker):
    names = st.sampled_from(["title", "summary", "body", "url", "source", "published", "other"])
    values = st.one_of(st.text(), st.binary(), st.from_regex(r"[\d/:TZ+ -]{4,25}", fullmatch=True))

    @given(st.lists(st.dictionaries(names, values, min_size=1), min_size=1, max_size=10))
    @settings(max_examples=60, suppress_health_check=list(HealthCheck))
    def check(entries):
        before = client.redis.xlen(client.keys.tagged) + client.redis.xlen(client.keys.dead)
        for number, fields in enumerate(entries, before):
            client.redis.xadd(client.keys.articles, fields | {"id": number})
        worker.drain()
        after = client.redis.xlen(client.keys.tagged) + client.redis.xlen(client.keys.dead)
        assert after - before == len(entries)

    check()
    assert not [each for each in dead_letters(client) if "tagging failed" in each["reason"]]


def test_batches_of_articles_and_of_feedback_are_bounded_in_bytes(client, worker):
    articles = [banking(str(number), body="x" * 1_000_000) for number in range(30)]
    client.submit(articles)
    batch = worker.tagger.take()
    assert (len(batch.entries), batch.is_full) == (10, True)
    worker.drain()
    assert ids(events(client)) == [each.id for each in articles]

    for each in articles:
        client.label(each.id, "Banking", "asha")
    worker.feedback.step()
    assert client.redis.xlen(client.keys.labels) == 8


def test_a_date_with_no_time_says_so(client, worker):
    for number, published in enumerate(["15 Dec 2026", "2026-12-15T00:00:00+05:30"]):
        client.redis.xadd(client.keys.articles, {"title": number, "published": published})
    worker.drain()
    found = [(event["published"], event["date_only"]) for event in events(client)]
    assert found == [("2026-12-14T18:30:00Z", True), ("2026-12-14T18:30:00Z", False)]
