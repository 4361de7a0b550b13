"""The commands that talk to a running installation."""

import json

from bankwire import Article, Client
from tests.support import Worker, banking, dead_letters, events, sport, wait_until
from worker.store.label_log import lessons, read_log


def standing(client):
    return {entry.article.id: entry.label for entry in lessons(read_log(client))}


def test_submit_sends_good_rows_once_and_names_bad_ones(bankwire, client, tmp_path):
    rows = "Headline;Date\nTea prices firm;15 Dec 2026\n;15 Dec 2026\nJute slips;soon\nRain due;\n"
    (tmp_path / "news.csv").write_text(rows, encoding="utf-8-sig")
    first, second = (bankwire("submit", "news.csv", "--json") for _ in range(2))

    assert json.loads(first.stdout) == {"queued": 2, "repeats": 0, "refused": 2}
    assert json.loads(second.stdout) == {"queued": 0, "repeats": 2, "refused": 2}
    assert "row 3: the article has no title" in first.stderr
    assert "row 4: published" in first.stderr
    assert first.returncode == 1
    wait_until(lambda: len(events(client)) == 4)
    assert events(client)[2]["published"] == "2026-12-14T18:30:00Z"


def test_label_reports_what_the_worker_made_of_it(bankwire, client):
    assert bankwire("label", "b1", "non-banking").stdout == "b1 is labelled Non-Banking\n"
    assert client.event("b1").label == "Non-Banking"
    assert bankwire("label", "s1", "NonBanking").stdout == "s1 is labelled Non-Banking\n"
    for arguments, cause in (("nobody", "Global"), "unknown id"), (("b1", "x"), "unknown class"):
        result = bankwire("label", *arguments)
        assert (result.returncode, cause in result.stderr) == (1, True)


def test_undo_takes_back_the_latest_label_or_all_since_a_time(bankwire, client):
    client.label("b1", "Global", "ravi")
    client.label("b1", "Governmental", "asha")
    client.label("b1", "Non-Banking", "asha")
    client.label("s1", "Global", "asha")
    bankwire("undo")
    assert standing(client) == {"b1": "Non-Banking"}

    assert "Withdrew 2" in bankwire("undo", "--since", "1h").stdout
    assert standing(client) == {"b1": "Global"}
    assert "--labeler can name ravi" in bankwire("undo", "b1").stderr


def test_review_labels_and_skips_from_the_keyboard(bankwire, client):
    client.redis.delete(client.keys.review)
    client.submit([Article("\x1b[2J天天 地地 人人", id="u1"), Article("山山 水水 火火", id="u2")])
    wait_until(lambda: client.redis.zcard(client.keys.review) == 2)

    result = bankwire("review", input="9\n2\ns\n")
    assert "Nothing is waiting" in result.stderr
    assert "\x1b" not in result.stdout
    assert list(wait_until(lambda: standing(client)).values()) == ["Global"]


def test_review_takes_back_the_last_label_and_says_when_a_key_is_wrong(bankwire, client):
    client.redis.delete(client.keys.review)
    client.submit([Article("天天 地地 人人", id="u1"), Article("山山 水水 火火", id="u2")])
    wait_until(lambda: client.redis.zcard(client.keys.review) == 2)

    result = bankwire("review", input="u\n2\nu\n3\n3\n")
    assert result.stdout.count("Type one of") == 1 and "Withdrew Global" in result.stdout
    assert standing(client) == {"u1": "Governmental", "u2": "Governmental"}


def test_review_stops_quietly_at_the_end_of_input_and_frees_its_item(bankwire, client):
    client.redis.delete(client.keys.review)
    client.submit([Article("山山 水水 火火", id="u1")])
    wait_until(lambda: client.redis.zcard(client.keys.review))

    result = bankwire("review", input="")
    assert (result.returncode, result.stderr.strip()) == (0, "")
    assert client.claim("ravi").event.id == "u1"


def test_exported_labels_can_be_imported_elsewhere(bankwire, client, redis_url, tmp_path):
    client.submit([banking("-1", summary='=Long, "quoted"\ntext')])
    bankwire("label", "--labeler", "@ravi", "--", "-1", "Global")
    (tmp_path / "labels.csv").write_text(bankwire("export", "--labels", "--csv").stdout)

    with Client(redis_url, prefix="other") as other:
        assert "Queued" in bankwire("import", "labels.csv", "--prefix", "other").stdout
        Worker(other).drain()
        (ours,), (theirs,) = read_log(client), read_log(other)
    assert (theirs.article, theirs.label, theirs.labeler) == (ours.article, "Global", "@ravi")


def test_dead_letters_can_be_listed_retried_and_dropped(bankwire, client):
    client.label("late", "Global", "asha")
    wait_until(lambda: dead_letters(client))
    client.redis.xadd(client.keys.articles, {"title": b"\xff"})
    client.submit([sport("late")])
    wait_until(lambda: client.event("late"))

    listed = [json.loads(line) for line in bankwire("dead", "list", "--json").stdout.splitlines()]
    assert [letter["stream"] for letter in listed] == ["bankwire:feedback", "bankwire:articles"]
    assert bankwire("dead", "retry").stdout == "Sent 1 back\n"
    wait_until(lambda: client.event("late").label == "Global")
    assert ["UTF-8" in letter["reason"] for letter in dead_letters(client)] == [True]

    assert (
        "no dead letter has the id 1-1" in bankwire("dead", "drop", "1-1", listed[1]["id"]).stderr
    )
    assert bankwire("dead", "drop", listed[1]["id"]).stdout == "Dropped 1\n"
    assert dead_letters(client) == []


def test_an_id_may_be_pasted_as_tail_prints_it(bankwire, client):
    client.submit([sport("id=s1")])
    wait_until(lambda: client.event("id=s1"))
    for pasted in ("id=b1", "id=s1"):
        bankwire("label", pasted, "Global")
    assert standing(client) == {"b1": "Global", "id=s1": "Global"}


def test_rollback_needs_an_earlier_model(bankwire):
    assert "no earlier model" in bankwire("model", "rollback").stderr
    assert bankwire("model", "activate").stdout == "The active model is default-2\n"
