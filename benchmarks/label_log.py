"""Timings of learning at start-up, in every worker, and during an undo.

python -m benchmarks.label_log [--labels 100000]
"""

import argparse
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

import msgspec
import numpy as np
from river import ensemble, linear_model

from bankwire import Client
from benchmarks.faults import Fleet, patiently
from benchmarks.invented import invented
from models.model import Model
from models.online.ensembles import seed_of
from models.online.kernels import Examples
from models.online.learner import Lesson
from models.online.live import LiveModel
from worker.ops.private_redis import private_redis
from worker.store.label_log import LogEntry


def labelled(model, articles):
    """The articles with the model's own classes, one in ten of them changed."""
    predictions = LiveModel(model).predict(articles, fast=True)[0]
    labels = [
        model.classes[at % 4] if at % 10 == 0 else v.label for at, v in enumerate(predictions)
    ]
    return list(zip(articles, labels, strict=True))


def beside_river(model, pairs):
    lessons = [Lesson(article.id, article, label, "simulated") for article, label in pairs]
    LiveModel(model).learn(lessons[:32])
    rates = {}
    live, start = LiveModel(model).learners["label"], time.perf_counter()
    for lesson in lessons:
        features = model.read([lesson.text]).features
        label, seed = model.classes.index(lesson.answer), seed_of(lesson.id, lesson.answer)
        one = np.array([label]), np.ones(1), np.array([seed], np.uint64)
        examples = Examples(features, live.frozen.scores(features), *one)
        for each in live.ensembles:
            each.learn(examples)
    rates["one label, both ensembles"] = len(lessons) / (time.perf_counter() - start)
    singly = [[each] for each in lessons]
    for name, batches in (("one label, with the guard", singly), ("a whole log", [lessons])):
        live, start = LiveModel(model), time.perf_counter()
        for batch in batches:
            live.learn(batch)
        rates[name] = len(lessons) / (time.perf_counter() - start)

    kinds = (ensemble.BaggingClassifier, ensemble.AdaBoostClassifier)
    peers = [kind(linear_model.SoftmaxRegression(), n_models=10, seed=0) for kind in kinds]
    start = time.perf_counter()
    for article, label in pairs[:500]:
        _, indices, values = model.read([article]).features
        for peer in peers:
            peer.learn_one(dict(zip(indices.tolist(), values.tolist(), strict=True)), label)
    river = 500 / (time.perf_counter() - start)
    for name, rate in rates.items():
        print(f"Learning {name}: {rate:,.0f} labels/s, {rate / river:.0f}x River's {river:,.0f}")


def fill_log(client, pairs):
    pipeline, now = client.redis.pipeline(transaction=False), datetime.now(UTC)
    null = msgspec.Raw("null")
    for number, (article, label) in enumerate(pairs, 1):
        entry = LogEntry(
            number=number, action="label", label=label, labeler="simulated", at=now,
            article=article, tagged_json=null, offer_json=null, revision=1,
        )  # fmt: skip
        pipeline.xadd(client.keys.labels, {"data": msgspec.json.encode(entry)}, f"{number}-0")
        pipeline.hset(client.keys.labelled, article.id, number)
    pipeline.execute()


def seconds_until(condition):
    start = time.perf_counter()
    patiently(condition)
    return time.perf_counter() - start


def in_workers(folder, pairs):
    with private_redis(folder) as server, Client(server.url) as client:
        fill_log(client, pairs)
        fleet = Fleet(server, client, folder, workers=1, keepers=0)

        def have_applied(count):
            applied = [int(state.model.rpartition("+")[2]) for state in fleet.running()]
            return applied == [count] * len(fleet.workers)

        try:
            print(f"Start with {len(pairs):,} labels: {seconds_until(fleet.running):.1f} s")
            client.undo("1", "simulated")
            events, waits, start = client.subscribe(), [], time.perf_counter()
            while not have_applied(len(pairs) + 1):
                sent = time.perf_counter()
                client.submit([invented(-1 - len(waits))])
                next(events)
                waits.append(time.perf_counter() - sent)
                time.sleep(0.02)
            print(
                f"An undo is unlearned in {time.perf_counter() - start:.1f} s; meanwhile the "
                f"slowest of {len(waits)} articles took {1000 * max(waits):.0f} ms"
            )

            fleet.workers += [fleet.start_worker(), fleet.start_worker()]
            patiently(lambda: have_applied(len(pairs) + 1))
            delays = []
            client.submit(invented(-turn) for turn in range(1, 21))
            for turn in range(1, 21):
                client.label(str(-turn), "Global", "simulated")
                delays.append(seconds_until(lambda n=turn: have_applied(len(pairs) + 1 + n)))
            print(f"A label reaches three idle workers within {max(delays):.2f} s (slowest of 20)")
        finally:
            fleet.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--labels", type=int, default=100_000)
    default = Model.load()
    examples = labelled(default, list(map(invented, range(parser.parse_args().labels))))
    # Compile now, as only a worker's first start does.
    LiveModel(default).learn([Lesson(e.id, e, label, "simulated") for e, label in examples[:32]])
    with tempfile.TemporaryDirectory() as scratch:
        in_workers(Path(scratch), examples)
