"""An answer doesn't depend on load, and live news doesn't wait behind a backfill."""

import pytest

from bankwire import Article
from tests.models.invented import HARD
from tests.support import Worker, banking, dead_letters, events, wait_until
from worker.ops.status import read_status
from worker.store.heartbeat import server_seconds
from worker.store.retention import tidy


def hard(name):
    return [Article(title, id=f"{name}-{number}") for number, title in enumerate(HARD)]


def answers(client, name):
    own = [each for each in events(client) if each["id"].startswith(name)]
    return [(each["second_opinion"], each["probabilities"], each["topic"]) for each in own]


def old(count=1_200):
    """Articles so plain that they cost no time in the encoder."""
    return [Article("RBI keeps repo rate unchanged", id=f"old-{number}") for number in range(count)]


def test_only_fast_leaves_the_encoder_out(client):
    worker = Worker(client, encoder=True)
    worker.tag(*hard("lone"))
    worker.tag(*old(600), *hard("behind"))
    # This one takes the model, encoder and all, from Redis.
    Worker(client).tag(*hard("fetched"))
    Worker(client, fast=True).tag(*hard("fast"))
    assert answers(client, "lone") == answers(client, "behind") == answers(client, "fetched")
    assert any(asked for asked, *_ in answers(client, "lone"))
    assert not any(asked for asked, *_ in answers(client, "fast"))


@pytest.mark.parametrize("fast", [True, False])
def test_live_news_goes_first_and_the_backfill_keeps_its_order(client, fast):
    worker = Worker(client, encoder=True, fast=fast)
    client.submit(backfill := old())
    in_hand = len(worker.tagger.take().entries)
    client.submit([banking("submitted")])
    client.redis.xadd(client.keys.articles, {"id": "added", "title": "Kestrel Bank halts cards"})
    worker.drain()
    ids = [each.id for each in backfill]
    assert in_hand == 500 if fast else in_hand < 50
    assert [e["id"] for e in events(client)] == [
        *ids[:in_hand],
        "submitted",
        "added",
        *ids[in_hand:],
    ]


def test_an_article_is_queued_once_whichever_way_it_is_sent(client):
    client.submit(old(1))
    assert sum(client.submit(old())) == 1_199
    assert client.submit(old(2)) == [False, False]


def test_a_full_backfill_leaves_room_for_live_news(client):
    client.submit(old())
    assert client.submit([banking()], max_backlog=1_000, wait=False) == [True]


def test_a_dead_workers_share_is_reclaimed_and_bad_entries_are_set_aside(client):
    client.redis.xadd(client.keys.backfill, {"summary": "No title"})
    client.submit(old())
    Worker(client, fast=True).tagger.take()
    Worker(client, fast=True, reclaim_seconds=0.05).drain()
    assert len(events(client)) == 1_200
    assert [each["stream"] for each in dead_letters(client)] == [client.keys.backfill]


def test_a_backfill_is_counted_is_no_problem_however_old_and_is_trimmed_once_done(client):
    worker = Worker(client, fast=True)
    client.redis.xadd(client.keys.backfill, {"title": "From long ago"}, id="1000-0")
    tidy(client, worker.settings.retention, server_seconds(client))
    status = read_status(client, worker.settings)
    assert (status.queues.waiting, status.queues.backfill) == (1, 1)
    assert not [problem for problem in status.problems if "waited" in problem]
    worker.drain()
    tidy(client, worker.settings.retention, server_seconds(client))
    assert (len(events(client)), client.redis.xlen(client.keys.backfill)) == (1, 0)


def test_feedback_waits_for_a_backfill_only_if_its_article_is_there(client):
    worker = Worker(client, fast=True)
    client.submit(old())
    client.label("mistyped", "Global", "asha")
    client.label("old-1100", "Global", "asha")
    wait_until(lambda: dead_letters(client) or worker.feedback.step())
    assert client.redis.xlen(client.keys.feedback) == 1
    worker.drain()
    assert (len(dead_letters(client)), client.event("old-1100").label) == (1, "Global")
