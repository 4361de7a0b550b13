"""Sends articles and labels through to the archive and to alerts, while every part is struck.

Three workers tag. Two keepers, with the desk and notifier roles, share one archive and alert a
webhook and a mail server. All five and Redis are killed and paused, and the receivers go down.

python -m benchmarks.faults [--articles 200000] [--labels 2000] [--faults 108] [--seed 0]
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from random import Random

import redis

from bankwire import Article, Client, Feedback
from benchmarks.alerting import Receiver, alerts_due, raise_alert, write_rule
from benchmarks.invented import invented
from models.model import Model
from models.text import Example
from models.training.train import train
from tests.support import BANKWIRE
from tests.worker.notify.receivers import Hook, Mailbox
from worker.archive import revisions
from worker.archive.database import Archive
from worker.archive.state import read_state
from worker.ops.private_redis import private_redis
from worker.settings import Settings
from worker.store import model_history, model_store
from worker.store.backlog import read_backlog
from worker.store.entries import scan
from worker.store.heartbeat import read_workers
from worker.store.label_log import read_log
from worker.store.outbox import read_destinations

CLASSES = ("Banking", "Global", "Governmental", "Non-Banking")
# Each of these can cut a send short, and so repeat one message to each receiver.
MAY_REPEAT = ("kill keepers", "pause keeper", "close receiver", "kill in mid-send")
KINDS = (
    "kill worker",
    "roll out or back",
    "pause worker",
    "kill Redis",
    "pause Redis",
    *MAY_REPEAT,
)
RECLAIM_SECONDS = 1


def patiently(action, seconds=300):
    """Repeat an action through Redis's outages until its result is true."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        try:
            if result := action():
                return result
        except (redis.ConnectionError, redis.TimeoutError):
            pass
        time.sleep(0.05)
    raise TimeoutError(action)


class Fleet:
    def __init__(self, server, client, folder, workers=3, keepers=2):
        self.server, self.client, self.folder = server, client, folder
        self.log = (folder / "fleet.log").open("a")
        self.receivers = [Receiver(Hook), Receiver(Mailbox)]
        write_rule(folder / "keepers.toml", self.receivers)
        self.workers = [self.start_worker() for _ in range(workers)]
        self.keepers = [self.start_keeper() for _ in range(keepers)]
        self.to_mend = []

    def start_worker(self):
        return self.start("--roles", "worker")

    def start_keeper(self):
        config = self.folder / "keepers.toml"
        return self.start("--roles", "desk,notifier", "--desk-port", "0", "--config", config)

    def start(self, *options):
        env = {name: text for name, text in os.environ.items() if not name.startswith("BANKWIRE_")}
        env |= {"BANKWIRE_RECLAIM_SECONDS": str(RECLAIM_SECONDS), "no_proxy": "127.0.0.1"}
        command = [BANKWIRE, "run", "--redis-url", self.server.url, "--data-dir", self.folder]
        return subprocess.Popen(
            [*command, *options], env=env, stdout=subprocess.DEVNULL, stderr=self.log
        )

    def running(self):
        """The states of the workers that have started. Any process that left is restarted."""
        self.workers = [e if e.poll() is None else self.start_worker() for e in self.workers]
        self.keepers = [e if e.poll() is None else self.start_keeper() for e in self.keepers]
        pids = {str(worker.pid) for worker in self.workers}
        return [each for each in read_workers(self.client)[0] if each.name.split("-")[-2] in pids]

    def roll(self):
        if model_history.kept_models(self.client)[1:]:
            return model_history.roll_back(self.client)
        articles = [invented(number) for number in range(400)]
        predictions = Model.load(fast=True).classify(articles)
        pairs = zip(articles, predictions, strict=True)
        other = train(
            [Example(article.title, label=prediction.label) for article, prediction in pairs]
        )
        return model_history.activate(self.client, other)

    def strike(self, kind, chance):
        """Cause one fault. A keeper's pause or a receiver's outage lasts until the next."""
        self.mend()
        redis_pid = patiently(lambda: self.client.redis.info()["process_id"])
        pid = redis_pid if kind.endswith("Redis") else chance.choice(self.workers).pid
        if kind == "roll out or back":
            self.roll()
        elif kind == "kill keepers":
            for keeper in chance.sample(self.keepers, chance.choice([1, 2])):
                keeper.kill()
        elif kind == "kill in mid-send":
            self.kill_in_mid_send()
        elif kind == "pause keeper":
            (keeper := chance.choice(self.keepers)).send_signal(signal.SIGSTOP)
            self.to_mend.append(partial(keeper.send_signal, signal.SIGCONT))
        elif kind == "close receiver":
            (receiver := chance.choice(self.receivers)).close()
            self.to_mend.append(receiver.open)
        elif kind.startswith("pause"):
            os.kill(pid, signal.SIGSTOP)
            time.sleep(chance.uniform(0.2, 2 * RECLAIM_SECONDS))
            os.kill(pid, signal.SIGCONT)
        else:
            os.kill(pid, signal.SIGKILL)
            time.sleep(0.1)
            # A large server can take longer than that to die.
            patiently(lambda: self.server.ensure_running() or self.client.redis.ping())

    def kill_in_mid_send(self):
        """Kill both keepers when the webhook has taken a message and has yet to answer."""
        hook = self.receivers[0].server
        tries = hook.tries
        hook.open.clear()
        with suppress(TimeoutError):  # no alert was waiting
            patiently(lambda: self.running() and hook.tries > tries, seconds=60)
        for keeper in self.keepers:
            keeper.kill()
        hook.open.set()

    def mend(self):
        while self.to_mend:
            self.to_mend.pop()()

    def has_finished(self):
        """Whether the receivers have the last alert, and the archive has read to the end."""
        self.running()
        state = read_state(self.client, Settings(data_dir=self.folder))
        return state and not state.waiting and all(each.has("last") for each in self.receivers)

    def answer_of(self, index):
        """One worker's probabilities for a probe: the others are paused meanwhile."""
        others = self.workers[:index] + self.workers[index + 1 :]
        for worker in others:
            worker.send_signal(signal.SIGSTOP)
        self.client.submit([Article("Lender's shares slip abroad", id=f"probe-{index}")])
        event = patiently(lambda: self.client.event(f"probe-{index}"))
        for worker in others:
            worker.send_signal(signal.SIGCONT)
        return event.model, *event.probabilities.values()

    def close(self):
        for process in self.workers + self.keepers:
            process.kill()
            process.wait()
        for receiver in self.receivers:
            receiver.close()
        self.log.close()


def produce(client, numbers, labels):
    for start in range(0, len(numbers), 250):
        batch = numbers[start : start + 250]
        patiently(lambda batch=batch: client.submit(map(invented, batch)))
        for number in batch:
            if number in labels:
                feedback = Feedback(str(number), labels[number], "simulated")
                patiently(lambda feedback=feedback: client.send(feedback))


def differences(found, wanted):
    return (found - wanted).total() + (wanted - found).total()


def audit_streams(client, articles, labels):
    """Count every departure from the promises about events and labels."""

    def read(stream):
        return [json.loads(fields[b"data"]) for _, fields in scan(client, stream)]

    def tally(events, kind):
        return Counter((each["id"], each["label"]) for each in events if each["event"] == kind)

    everything = read(client.keys.tagged)
    tagged = tally(everything, "tagged")
    wanted = Counter((str(number), label) for number, label in labels.items())
    in_own_stream = Counter()
    for name in CLASSES:
        events = read(client.keys.tagged_as(name))
        in_own_stream.update((each["id"], name) for each in events if each["event"] == "tagged")
    logged = Counter((entry.article.id, entry.label) for entry in read_log(client))
    ids = Counter(article_id for article_id, _ in tagged.elements())
    return {
        "articles lost or repeated": differences(ids, Counter(map(str, range(articles)))),
        "class events lost or repeated": differences(in_own_stream, tagged),
        "labels lost or repeated": differences(logged, wanted),
        "corrections lost or repeated": differences(
            tally(everything, "corrected"), wanted - tagged
        ),
        "dead letters": client.redis.xlen(client.keys.dead),
    }


def audit_archive(client, folder, labels):
    """Count the ways in which the archive differs from what was published and labelled."""
    published = Counter(fields[b"data"] for _, fields in scan(client, client.keys.tagged))
    latest = {event.id: event.revision for event in client.history()}
    with Archive(Settings(data_dir=folder)) as archive, archive.reading() as db:
        stored = Counter(bytes(each.event) for each in revisions.dump(db))
        rows = db.execute("SELECT event FROM revisions WHERE replaced_at IS NULL")
        standing = Counter((e["id"], e["revision"]) for e in (json.loads(row) for (row,) in rows))
        indexed = Counter(db.execute("SELECT CAST(id AS INTEGER), label FROM labels"))
        (gaps,) = db.execute("SELECT count(*) FROM outages WHERE state = 'lost'").fetchone()
    return {
        "revisions not archived": (published - stored).total(),
        "revisions archived twice, or never published": (stored - published).total(),
        "revisions that wrongly stand or don't": differences(standing, Counter(latest.items())),
        "archived labels lost or repeated": differences(indexed, Counter(labels.items())),
        "gaps in the archive": gaps,
    }


def audit_alerts(due, receivers, may_repeat):
    """Count the alerts that are missing or uncalled for, and the repeats that no fault explains."""
    told = [(each.event.id, each.why == "withdrawn") for each in due]
    needed = set(dict(told).items())  # an article's earlier alerts may give way to its latest
    unexplained = 0
    for receiver in receivers:
        seen, repeats = set(), 0
        for message in receiver.messages():
            repeats += len(set(message) - seen) < len(message)
            seen.update(message)
        unexplained += max(0, repeats - may_repeat)
    received = [set(each.alerts()) for each in receivers]
    return {
        "alerts lost": sum(len(needed - each) for each in received),
        "alerts that were not due": sum(len(each.difference(told)) for each in received),
        "more repeated messages than faults explain": unexplained,
    }


def run(folder, articles, label_count, faults, seed):
    """The counts that must all be 0, and then the figures that describe the run."""
    chance = Random(seed)
    labels = {each: chance.choice(CLASSES) for each in chance.sample(range(articles), label_count)}
    kinds = [KINDS[turn % len(KINDS)] for turn in range(faults)]
    chance.shuffle(kinds)
    each_turn = articles // faults
    with private_redis(folder) as server, Client(server.url) as client:
        fleet = Fleet(server, client, folder)
        try:
            # A new rule starts from now, so it must be there before the first article.
            patiently(lambda: fleet.running() and read_destinations(client)[0])
            for turn, kind in enumerate(kinds):
                patiently(lambda: len(fleet.running()) >= 2)
                # Or the faults would all be over while most articles still waited.
                patiently(lambda: fleet.running() and read_backlog(client).waiting <= each_turn)
                share = range(articles * turn // faults, articles * (turn + 1) // faults)
                with ThreadPoolExecutor(1) as producer:
                    sending = producer.submit(produce, client, share, labels)
                    # Each fault lands while work is in flight.
                    patiently(lambda s=sending: s.done() or read_backlog(client).in_progress)
                    fleet.strike(kind, chance)
                sending.result()
            fleet.mend()
            patiently(lambda: fleet.running() and read_backlog(client).oldest_ms is None)
            patiently(lambda: not client.redis.xlen(client.keys.feedback))
            found = audit_streams(client, articles, labels)
            # Alerts go in order, so whoever has this one has had all that will come.
            raise_alert(client, "last")
            due = alerts_due(client.history(), lambda event: event.label == "Banking")

            def are_caught_up():
                version = f"{model_store.active_model(client).name}+{label_count}"
                return [state.model for state in fleet.running()] == [version] * 3

            patiently(are_caught_up)
            answers = {fleet.answer_of(index) for index in range(3)}
            patiently(fleet.has_finished)
        finally:
            fleet.close()
        found |= audit_archive(client, folder, labels)
        published = client.redis.xlen(client.keys.tagged)
    found |= audit_alerts(due, fleet.receivers, sum(kind in MAY_REPEAT for kind in kinds))
    found["workers that disagree"] = len(answers) - 1
    found["tracebacks"] = (folder / "fleet.log").read_text().count("Traceback")
    received = [each.alerts() for each in fleet.receivers]
    return found, {
        "faults": Counter(kinds),
        "revisions": published,
        "alerts due": len(due),
        "withdrawals among them": sum(each.why == "withdrawn" for each in due),
        "messages, by webhook and mail": [len(each.messages()) for each in fleet.receivers],
        "alerts repeated, by webhook and mail": [each.total() - len(each) for each in received],
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("articles", 200_000), ("labels", 2_000), ("faults", 108), ("seed", 0)):
        parser.add_argument(f"--{name}", type=int, default=default)
    options, started = parser.parse_args(), time.monotonic()
    with tempfile.TemporaryDirectory() as scratch:
        found, figures = run(
            Path(scratch), options.articles, options.labels, options.faults, options.seed
        )
    print(json.dumps(found | figures | {"seconds": round(time.monotonic() - started)}, indent=2))
    sys.exit(any(found.values()))
