"""How soon alerts leave, and how good they are on a week of real news.

python -m benchmarks.alerts delivery
python -m benchmarks.alerts quality CORPUS --model MODEL
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from datetime import timedelta
from pathlib import Path

from bankwire import Article, Client
from benchmarks import stories
from benchmarks.alerting import Receiver, alerts_due, raise_alert, write_rule
from benchmarks.faults import patiently
from tests.support import BANKWIRE, Worker
from tests.worker.notify.receivers import Hook, Mailbox
from worker.archive.filters import Filter
from worker.ops.private_redis import private_redis
from worker.settings import Settings
from worker.store.outbox import read_destinations
from worker.tagging import scoring


def delivery(client, folder):
    """Time a lone alert and a burst, until a webhook and a mail server both have them."""
    _, mail = receivers = [Receiver(Hook), Receiver(Mailbox)]
    write_rule(folder / "c.toml", receivers)
    command = [BANKWIRE, "run", "--roles", "notifier", "--redis-url", client.url]
    command += ["--config", folder / "c.toml", "--data-dir", folder]

    def arrival(count):
        began = time.perf_counter()
        patiently(lambda: all(len(each.alerts()) == count for each in receivers))
        return time.perf_counter() - began

    notifier = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        patiently(lambda: read_destinations(client)[0])
        times = []
        for number in range(15):
            raise_alert(client, f"lone-{number}")
            times.append(arrival(number + 1))
        print(f"A lone alert: median {statistics.median(times):.2f} s, worst {max(times):.2f} s")
        before = len(mail.messages())
        for number in range(500):
            raise_alert(client, f"burst-{number}")
        waited = arrival(len(times) + 500)
        print(f"500 at once: {len(mail.messages()) - before} mail, {waited:.1f} s after the last")
    finally:
        notifier.kill()


def quality(client, corpus, model):
    """The week goes through a worker in order, with story weights that were fitted without it."""
    week = stories.read_lines(corpus / "stories-2026.jsonl")
    others = [stories.read_lines(corpus / "stories-2022.jsonl")]
    weights = stories.fit_weights(stories.Reader(model), corpus, others)
    risk = {row["id"]: row["risk"] for row in stories.read_lines(corpus / "dev.jsonl")}
    story_of = {row["id"]: row["story"] for row in week}
    risky = {story for own, story in story_of.items() if risk[own] != "none"}
    scoring._BACKFILL_AGE = timedelta.max  # as if it came on its own dates
    for mode, fast in stories.MODES.items():
        client.redis.flushall()
        worker, wanted = Worker(client, model=model, fast=fast), Filter(Settings(), risk="watch")
        worker.tagger._stories._index.weights = weights
        for row in week:
            client.submit([Article.from_fields({name: row[name] or "" for name in row})])
        worker.drain()
        alerts = [story_of[each.event.id] for each in alerts_due(client.history(), wanted.matches)]
        sent = len(risky.intersection(alerts))
        print(
            f"{mode}: {sent / len(risky):.0%} of {len(risky)} stories with a risk were sent, "
            f"and {sent / len(alerts):.0%} of {len(alerts)} alerts were new and true"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("delivery", "quality"))
    parser.add_argument("corpus", type=Path, nargs="?")
    parser.add_argument("--model", type=Path)
    given = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        private_redis(Path(folder)) as server,
        Client(server.url) as client,
    ):
        if given.part == "delivery":
            delivery(client, Path(folder))
        else:
            quality(client, given.corpus, given.model)
