"""Speed through every interface, each beside its peer. Run it alone, on Linux.

python -m benchmarks.speed TRAIN.jsonl TEXTS.jsonl [--model DIR] [--only PART...]

The peers are trained on TRAIN; classifiers.py says how to install them. TEXTS should have 40,000
items. A full article is an item with twenty summaries as its body. A model asks for fewer second
opinions on items that it has seen, so time the default mode with a `--model` that never saw TEXTS.
"""

import argparse
import json
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import cycle, islice
from pathlib import Path

import joblib

from bankwire import Article, Client
from benchmarks import label_log, scoring_speed
from benchmarks.classifiers import (
    fit_fasttext,
    fit_hashing_pipeline,
    for_each_question,
    read_examples,
)
from benchmarks.faults import patiently
from benchmarks.year import resident_mb
from models.model import Model
from models.text import batches
from worker.ops.private_redis import private_redis

BANKWIRE = Path(sys.executable).with_name("bankwire")
PEER = [sys.executable, Path(__file__).with_name("peer_programs.py")]
WORKER = [BANKWIRE, "run", "--roles", "worker"]
PARTS = (
    *("scoring", "learning", "redis", "latency", "backfill", "classify", "commands"),
    *("idle", "first_run"),
)
FIELDS = ("id", "title", "summary", "body", "url", "published", "source")
ROUNDS = 3
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def whole_process(command):
    """Seconds, and the peak memory in MB."""
    start = time.perf_counter()
    # Through `time`, as a child of this process would begin with its peak.
    timed = subprocess.run(
        ["/usr/bin/time", "-f", "%M", *command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    assert timed.returncode == 0, timed.stderr
    return time.perf_counter() - start, int(timed.stderr.split()[-1]) / 1000


def in_turn(measure, commands):
    """Each command's results. They take turns, so that a slow spell falls on all alike."""
    rounds = [list(map(measure, commands.values())) for _ in range(ROUNDS)]
    return dict(zip(commands, zip(*rounds, strict=True), strict=True))


def ratios(numerators, denominators):
    each = [one / other for one, other in zip(numerators, denominators, strict=True)]
    return f"{statistics.median(each):.2f}x ({min(each):.2f} to {max(each):.2f})"


def processor_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def shared_mb(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[2]) * os.sysconf("SC_PAGESIZE") / 1e6


class Bench:
    def __init__(self, train, texts, model, folder, client):
        self.train, self.texts, self.folder, self.client = train, texts, folder, client
        self.model = Model.load(model)
        rows = map(json.loads, texts.read_text(encoding="utf-8").splitlines())
        self.short = [{name: row[name] for name in FIELDS if row.get(name)} for row in rows]
        summaries = [row["summary"] for row in self.short if "summary" in row]
        self.full = [
            row | {"body": " ".join(summaries[at : at + 20])}
            for at, row in enumerate(self.short[:20_000])
        ]

    @cached_property
    def examples(self):
        return read_examples(self.train)

    @contextmanager
    def started(self, command):
        """A daemon on an empty Redis, once it has tagged an article."""
        self.client.redis.flushall()
        with subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as daemon:
            try:
                self.client.submit(Article.from_fields(row) for row in self.short[-50:])
                patiently(lambda: self.client.redis.xlen(self.client.keys.tagged) >= 50)
                yield daemon
            finally:
                daemon.kill()

    def write(self, rows, count):
        path = self.folder / "rows.jsonl"
        with path.open("w") as file:
            file.writelines(islice(cycle(json.dumps(row) + "\n" for row in rows), count))
        return path

    def scoring(self):
        scoring_speed.main(self.train, self.texts, self.model)

    def learning(self):
        for name, rows in (("short items", self.short), ("full articles", self.full)):
            for size in (500, 5_000):
                print(f"{size:,} {name}")
                articles = list(map(Article.from_fields, rows[:size]))
                label_log.beside_river(self.model, label_log.labelled(self.model, articles))

    def redis(self):
        joblib.dump(fit_hashing_pipeline(self.examples), self.folder / "plain")
        plain = [*PEER, "worker", self.folder / "plain", self.client.url]
        commands = {"plain": plain, "fast": [*WORKER, "--fast"]}
        for name, rows in (("short items", self.short[:40_000]), ("full articles", self.full)):
            for size in (len(rows) // 10, len(rows)):
                rates = in_turn(partial(self.rate, rows=rows[:size]), commands)
                default = self.rate(WORKER, rows[: min(size, 2_000)])
                peer, fast = (statistics.median(rates[each]) for each in commands)
                print(
                    f"{size:,} {name}: plain {peer:,.0f}/s; fast {fast:,.0f}/s, "
                    f"{ratios(rates['fast'], rates['plain'])}; default {default:,.0f}/s"
                )

    def rate(self, command, rows):
        server, tagged = self.client.redis, self.client.keys.tagged
        with self.started(command) as daemon:
            daemon.send_signal(signal.SIGSTOP)
            # In parts, as the plain worker doesn't read a backfill.
            parts = batches(map(Article.from_fields, rows))
            goal = server.xlen(tagged) + sum(sum(self.client.submit(part)) for part in parts)
            start = time.perf_counter()
            daemon.send_signal(signal.SIGCONT)
            while server.xlen(tagged) < goal:
                time.sleep(0.005)
            return len(rows) / (time.perf_counter() - start)

    def latency(self):
        server = self.client.redis
        for sync in ("no", "always"):
            server.config_set("appendfsync", sync)
            for name, command in (("fast", [*WORKER, "--fast"]), ("default", WORKER)):
                with self.started(command):
                    events, times = self.client.subscribe(), []
                    for row in self.short[:1_000]:
                        time.sleep(0.003)
                        start = time.perf_counter()
                        server.xadd(self.client.keys.articles, row)
                        next(events)
                        times.append(1000 * (time.perf_counter() - start))
                median, p99 = statistics.median(times), statistics.quantiles(times, n=100)[-1]
                print(f"{name}, appendfsync {sync}: median {median:.1f} ms, p99 {p99:.1f} ms")

    def backfill(self):
        """Lone articles, from the moment that `submit` starts on 100,000 rows."""
        rows = [
            row | {"id": f"old-{at}"} for at, row in enumerate(islice(cycle(self.short), 100_000))
        ]
        path, times = self.write(rows, len(rows)), []
        with self.started(WORKER), subprocess.Popen([BANKWIRE, "submit", path]):
            for number, row in enumerate(self.short[:100]):
                time.sleep(0.1)
                start = time.perf_counter()
                self.client.redis.xadd(self.client.keys.articles, row | {"id": f"live-{number}"})
                while not self.client.event(f"live-{number}"):
                    time.sleep(0.005)
                times.append(time.perf_counter() - start)
            left = len(rows) - self.client.redis.xlen(self.client.keys.tagged)
        median, p99 = statistics.median(times), statistics.quantiles(times, n=100)[-1]
        print(f"median {median:.2f} s, p99 {p99:.2f} s, with {left:,} still waiting at the end")

    def classify(self):
        for question, examples in for_each_question(self.examples).items():
            fit_fasttext(examples, dimensions=10).save_model(str(self.folder / question))
        for name, rows, size in (
            ("short items", self.short, 20_000),
            ("short items", self.short, 500_000),
            ("full articles", self.full, 10_000),
            ("full articles", self.full, 100_000),
        ):
            path = self.write(rows, size)
            commands = {
                "fastText": [*PEER, "classify", self.folder, path],
                "fast": [BANKWIRE, "classify", "--fast", path],
                "one core": ["taskset", "--cpu-list", "0", BANKWIRE, "classify", "--fast", path],
            }
            runs = in_turn(whole_process, commands)
            peer = [seconds for seconds, _ in runs.pop("fastText")]
            print(f"{size:,} {name}: fastText {statistics.median(peer):.1f} s")
            for mode, each in runs.items():
                ours, memory = zip(*each, strict=True)
                took = f"{statistics.median(ours):.2f} s"
                print(f"  {mode}: {took}, {ratios(peer, ours)}, in {max(memory):.0f} MB")
        seconds, peak = whole_process([BANKWIRE, "classify", self.write(self.short, 5_000)])
        print(f"5,000 short items: default {seconds:.1f} s, in {peak:.0f} MB")

    def commands(self):
        one_row = self.write(self.short, 1)
        with self.started(WORKER):
            for words in (["--help"], ["status"], ["classify", one_row]):
                times = [whole_process([BANKWIRE, *words])[0] for _ in range(7)]
                print(f"bankwire {words[0]}: {statistics.median(times):.2f} s")

    def idle(self):
        from worker.demo.site import demo_sources

        with demo_sources() as sources:
            tables = ("[[sources]]\nname = {name!r}\nurl = {url!r}\n".format(**s) for s in sources)
            (self.folder / "idle.toml").write_text("".join(tables))
            for options in ([], ["--fast"]):
                command = [BANKWIRE, "run", "--config", self.folder / "idle.toml", *options]
                with self.started(command) as daemon:
                    time.sleep(65)
                    before = processor_seconds(daemon.pid)
                    time.sleep(60)
                    share = (processor_seconds(daemon.pid) - before) / 60
                    print(
                        f"All roles {options}: {resident_mb(daemon.pid):.0f} MB, of which "
                        f"{shared_mb(daemon.pid):.0f} are shared libraries; {share:.2%} of a core"
                    )

    def first_run(self):
        """From a worker's start to its first events, with no machine code on disk and with it."""
        for attempt in range(ROUNDS):
            cache, times = f"NUMBA_CACHE_DIR={self.folder}/compiled-{attempt}", []
            for _ in range(2):
                start = time.perf_counter()
                with self.started(["env", cache, *WORKER]):
                    times.append(time.perf_counter() - start)
                time.sleep(5)  # for the second process to finish compiling
            print("First run {:.1f} s; the next {:.1f} s".format(*times))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path)
    parser.add_argument("texts", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as scratch,
        private_redis(Path(scratch)) as server,
        Client(server.url) as client,
    ):
        os.environ |= ONE_THREAD | {"BANKWIRE_DATA_DIR": scratch, "BANKWIRE_REDIS_URL": server.url}
        if options.model:
            os.environ["BANKWIRE_MODEL"] = str(options.model)
        bench = Bench(options.train, options.texts, options.model, Path(scratch), client)
        for part in options.only:
            print(f"\n== {part}", flush=True)
            getattr(bench, part)()
