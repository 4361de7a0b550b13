from itertools import count

import pytest

from bankwire import Article, BankwireError
from models.text import Example
from models.training.train import train
from tests.models.invented import HARD
from tests.support import Worker, banking, events, wait_until
from worker.labels.learning import read_for_learning
from worker.store import model_history
from worker.store.label_log import read_log

NEWS = [
    "Zorvath posts a rise in quarterly profit",
    "Zorvath names a new chief executive",
    "Shares of Zorvath slip after results",
    "Zorvath to raise Rs 400 crore",
    "Zorvath opens offices in three states",
]
PROBE = "Zorvath board approves a dividend"
_numbers = count()


def answer(worker):
    """What a worker makes of the probe, once it has caught up with the log."""
    last = max((entry.number for entry in read_log(worker.client)), default=0)

    def caught_up():
        (event,) = worker.tag(Article(PROBE, id=f"probe-{next(_numbers)}"))
        return event.model.endswith(f"+{last}") and event

    return wait_until(caught_up)


def teach(worker, labeler="asha", label="Banking", times=1, name="a"):
    articles = [Article(title, id=f"{name}{at}") for at, title in enumerate(NEWS * times)]
    worker.tag(*articles)
    for article in articles:
        worker.client.label(article.id, label, labeler)
    worker.drain()
    return articles


@pytest.fixture(scope="module")
def other_model():
    texts = {"Rain": "heavy rain floods streets", "Sun & Heat": "hot sun dries fields"}
    examples = [
        Example(f"{text} on day {day}", label=label)
        for label, text in texts.items()
        for day in range(20)
    ]
    return train(examples)


def test_corrections_carry_over_to_stories_like_them(worker):
    assert answer(worker).label != "Banking"
    teach(worker)
    after = answer(worker)
    assert (after.label, after.model) == ("Banking", "default-2+5")


def test_every_worker_and_a_restarted_one_agree_exactly(client, worker):
    others = [Worker(client), Worker(client)]
    teach(worker, times=4)
    answer(others[0])
    teach(others[0], "ravi", "Global", times=3, name="b")
    client.label("a3", "Governmental", "ravi")
    client.undo("b1", "ravi")
    worker.drain()

    answers = [answer(each).probabilities for each in (worker, *others, Worker(client))]
    assert answers == answers[:1] * 4


def test_label_then_undo_equals_never_labelled(client, worker):
    teach(worker, times=4)
    before = answer(worker).probabilities
    articles = teach(worker, "ravi", "Global", times=4, name="b")
    assert answer(worker).probabilities != before

    for article in articles:
        client.undo(article.id, "ravi")
    worker.drain()
    assert answer(worker).probabilities == before


def test_a_rollout_and_a_rollback_need_no_restart(client, worker, other_model):
    teach(worker)
    before = answer(worker)

    model_history.activate(client, other_model)
    wait_until(lambda: answer(worker).model.startswith(other_model.name))
    (event,) = worker.tag(Article("hot sun dries fields"))
    assert client.redis.xlen("bankwire:tagged:sun---heat") > 0
    assert event.label == "Sun & Heat"

    model_history.roll_back(client)
    wait_until(lambda: answer(worker).model == before.model)
    assert answer(worker).probabilities == before.probabilities


def test_a_label_is_logged_with_the_encoders_opinion_of_its_headline(client):
    worker, articles = Worker(client, encoder=True), [Article(title) for title in HARD]
    event = next(each for each in worker.tag(*articles) if each.second_opinion)
    client.label(event.id, event.label, "asha")
    worker.drain()
    _, frozen = worker.tagger.learning.current.live.predict([Article(event.title)])
    assert [entry.opinion for entry in read_for_learning(client)] == frozen.opinions != [""]


def test_a_joining_worker_takes_the_model_in_redis(client, other_model):
    model_history.activate(client, other_model)
    assert answer(Worker(client)).model == f"{other_model.name}+0"


def test_a_worker_given_another_model_refuses_to_start(client, worker, other_model, tmp_path):
    other_model.save(tmp_path / "other")
    with pytest.raises(BankwireError, match="model activate"):
        Worker(client, model=tmp_path / "other")


def test_classes_that_would_share_a_stream_are_refused(client):
    examples = [
        Example(f"{word} {day}", label=label)
        for label, word in (("A B", "rain"), ("A&B", "sun"))
        for day in range(20)
    ]
    with pytest.raises(BankwireError, match="would share the stream bankwire:tagged:a-b"):
        model_history.activate(client, train(examples))


def test_the_advice_on_new_lenders_keeps_a_users_own_model(client, other_model, tmp_path, caplog):
    (tmp_path / "lenders.csv").write_text("name\nZorvath Capital\n")
    model_history.activate(client, other_model)
    Worker(client, lenders=tmp_path / "lenders.csv")
    assert "model activate ITS_FOLDER --lenders" in caplog.text


def test_a_damaged_model_in_redis_leaves_the_running_one(client, worker, other_model, caplog):
    info = model_history.activate(client, other_model)
    key = f"{client.keys.model}:{info.digest}"
    client.redis.hset(key, mapping=dict.fromkeys(client.redis.hkeys(key), "damaged"))
    wait_until(lambda: answer(worker) and "Staying with default-2" in caplog.text)
    assert answer(worker).model == "default-2+0"


def test_labels_that_a_model_was_trained_on_are_not_learned_again(client, worker):
    teach(worker)
    examples = [
        Example(entry.article.title, label=entry.label, log_keys=(entry.key(),))
        for entry in read_log(client)
    ]
    examples += [Example(f"Oil falls on day {day}", label="Global") for day in range(10)]
    model_history.activate(client, train(examples))
    assert Worker(client).tagger.learning.current.live.reports()["label"].labels == 0


def test_an_emptied_redis_gets_its_model_back_and_labels_are_forgotten(client, worker):
    frozen = answer(worker).probabilities
    teach(worker)
    answer(worker)
    client.redis.flushall()

    worker.tagger.open()
    assert answer(worker).probabilities == frozen
    worker.tag(banking())
    assert events(client, "Banking")[-1]["id"] == "b1"


def test_learning_holds_only_the_opening_of_a_long_body_and_reads_the_same(client, worker):
    article = banking(body="The lender said that its loans grew. " * 20_000)
    worker.tag(article)
    client.label("b1", "Global", "asha")
    worker.drain()
    (entry,) = read_for_learning(client)
    assert len(entry.article.body) + len(entry.tagged_json) < 20_000
    model = worker.tagger.learning.current.live.model
    whole, cut = (model.read([each]).features for each in (article, entry.article))
    assert [part.tolist() for part in cut] == [part.tolist() for part in whole]
