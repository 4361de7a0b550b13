"""`/metrics` for Prometheus, and `/healthz` and `/readyz` for a supervisor."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import Any

import redis
from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily

from bankwire import BankwireError, Client
from scrapers.health import read_health
from worker import vitals
from worker.status import Status, read_status


class _Installation:
    """Gauges of what all processes share, read from Redis at each scrape."""

    def __init__(self, client: Client) -> None:
        self._client = client

    def collect(self) -> Iterator[GaugeMetricFamily]:
        try:
            status = read_status(self._client)
        except redis.RedisError:
            status = None
        yield _gauge("redis_up", "Whether Redis answers.", status is not None)
        if status:
            yield from _gauges(status)


def _gauge(name: str, purpose: str, value: float) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"bankwire_{name}", purpose, value)


def _family(
    name: str, purpose: str, labels: Sequence[str], values: dict[tuple[str, ...], float]
) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"bankwire_{name}", purpose, labels=labels)
    for names, value in values.items():
        family.add_metric(names, value)
    return family


def _gauges(status: Status) -> Iterator[GaugeMetricFamily]:
    queues, sources = status.queues, status.sources
    yield _gauge("redis_persistent", "Whether Redis keeps an append-only file.", status.persistent)
    yield _gauge("workers", "Workers that are running.", len(status.workers))
    yield _gauge("backlog", "Articles not yet tagged.", queues.waiting + queues.in_progress)
    yield _gauge(
        "lag_seconds", "Age of the oldest untagged article.", queues.oldest_waiting_seconds
    )
    yield _gauge("feedback_waiting", "Feedback not yet settled.", queues.feedback)
    yield _gauge("review_queue", "Items in the review queue.", queues.review)
    yield _gauge("dead_letters", "Entries that could not be used.", queues.dead)
    yield _gauge("labelled_articles", "Articles in the label log.", status.labelled_articles)
    yield _family(
        "events_kept",
        "Events in each class's stream.",
        ["class"],
        {(label,): count for label, count in status.events_by_class.items()},
    )
    yield _family(
        "source_state",
        "1 for each source's present state.",
        ["source", "state"],
        {(source.name, source.state): 1 for source in sources},
    )
    yield _family(
        "source_last_item_timestamp_seconds",
        "When each source last had a new item.",
        ["source"],
        {(each.name,): each.last_item_at.timestamp() for each in sources if each.last_item_at},
    )
    yield _family(
        "guard_state",
        "1 for each worker's model and the state of its guard.",
        ["worker", "model", "state"],
        {(worker.name, worker.model, worker.guard.state): 1 for worker in status.workers},
    )


class _Server(ThreadingHTTPServer):
    def __init__(self, address: tuple[str, int], client: Client, sources: Sequence[str]) -> None:
        super().__init__(address, _Handler)
        self._client = client
        self._sources = sources
        self._shared = CollectorRegistry()
        self._shared.register(_Installation(client))

    def metrics(self) -> bytes:
        return generate_latest(REGISTRY) + generate_latest(self._shared)

    def unready(self) -> list[str]:
        try:
            polled = {source.name for source in read_health(self._client)}
        except redis.RedisError as error:
            return [f"Redis: {error}"]
        idle = [f"{name} is not being polled" for name in self._sources if name not in polled]
        return vitals.hung() + vitals.troubles() + idle


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 10

    def do_GET(self) -> None:
        path = self.path.partition("?")[0]
        if path == "/metrics":
            self._answer(200, self.server.metrics(), CONTENT_TYPE_LATEST)
        elif path in ("/healthz", "/readyz"):
            faults = vitals.hung() if path == "/healthz" else self.server.unready()
            self._answer(503 if faults else 200, "\n".join([*(faults or ["ok"]), ""]).encode())
        else:
            self._answer(404, b"Try /metrics, /healthz or /readyz\n")

    def _answer(self, code: int, body: bytes, kind: str = "text/plain; charset=utf-8") -> None:
        self.send_response(code)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: Any) -> None:
        """Probes would drown the log."""


@contextmanager
def monitoring(host: str, port: int, client: Client, sources: Sequence[str]) -> Iterator[str]:
    """Serve the checks, and give their address. `sources` are those that this process polls."""
    try:
        server = _Server((host, port), client, sources)
    except OSError as error:
        raise BankwireError(f"can't serve metrics on {host}:{port}: {error.strerror}") from error
    with server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://{host}:{server.server_port}"
        finally:
            server.shutdown()
