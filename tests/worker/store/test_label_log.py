import msgspec

from bankwire import Event
from tests.support import Worker, banking, sport
from worker.store.label_log import count_labelled, read_log, read_stored


def test_undone_labels_are_not_counted_even_in_data_that_kept_no_note_of_them(client, worker):
    worker.tag(banking(), sport())
    for article_id in ("b1", "s1"):
        client.label(article_id, "Global", "asha")
        client.undo(article_id, "asha")
    client.label("s1", "Global", "ravi")
    worker.drain()
    assert count_labelled(client) == 1

    client.redis.delete(client.keys.withdrawn)
    Worker(client, fast=True)
    assert count_labelled(client) == 1


def test_a_logged_event_opens_after_events_have_gained_a_required_field(client, worker):
    worker.tag(banking())
    client.label("b1", "Global", "asha")
    worker.drain()
    later = msgspec.defstruct("Later", [("sector", str | None)], bases=(Event,), kw_only=True)
    event = read_stored(next(read_log(client)).tagged_json, later)
    assert (event.label, event.sector) == ("Banking", None)
