"""Runs each job in a thread, and stops them all on a signal."""

import ctypes
import shutil
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from threading import Event, Thread
from typing import TYPE_CHECKING

from bankwire import Client
from worker.labels.feedback import FeedbackReader
from worker.ops.loops import repeat
from worker.settings import Settings
from worker.store import RedisError
from worker.store.heartbeat import server_seconds
from worker.store.retention import tidy

if TYPE_CHECKING:
    from worker.notify.notifier import Notifier

Job = Callable[[Event], None]
"""Works until the event is set."""

_UPKEEP_SECONDS = 60
_SPARE_DISK_BYTES = 1_000_000_000  # Redis and the archive need the room more


def worker_jobs(client: Client, settings: Settings) -> list[Job]:
    from models import compiled, precompile
    from worker.tagging.tagger import Tagger

    compiled.before_compiling.append(precompile.start)
    tagger = Tagger(client, settings)
    tagger.open()
    compiled.before_compiling.clear()

    def tag(stop: Event) -> None:
        repeat("Tagging", tagger.step, stop, recover=tagger.open)
        with suppress(RedisError):
            tagger.close()

    def upkeep() -> None:
        tidy(client, settings.retention, server_seconds(client))
        with suppress(OSError):  # they can stay in memory
            if shutil.disk_usage(settings.home).free > _SPARE_DISK_BYTES:
                tagger.learning.current.live.model.move_files_to_disk(settings.home)
        _return_free_memory()

    pause = min(_UPKEEP_SECONDS, settings.retention.total_seconds())
    return [
        tag,
        partial(repeat, "Feedback", FeedbackReader(client, settings.retention).step),
        partial(repeat, "Upkeep", upkeep, pause=pause),
    ]


def notifier_jobs(notifiers: Sequence["Notifier"]) -> list[Job]:
    def job(name: str, step: Callable[[], float]) -> Job:
        return lambda stop: repeat(name, lambda: stop.wait(step()), stop)

    def serve(notifier: "Notifier", stop: Event) -> None:
        working = [job(*each) for each in notifier.steps().items()]
        # The lease outlasts the work, so that no other notifier repeats a message in hand.
        with running([job(*notifier.lease_step)], ended := Event()), running(working, stop):
            while not (stop.wait(1) or ended.is_set()):
                pass
        with suppress(RedisError):
            notifier.close()

    return [partial(serve, each) for each in notifiers]


def _return_free_memory() -> None:
    """Give back what loading a model or tagging a backlog has freed, which glibc would keep."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


@contextmanager
def running(jobs: Sequence[Job], stop: Event) -> Iterator[None]:
    """Run the jobs until the block ends. If one fails, all stop and its error is raised."""
    with ThreadPoolExecutor(len(jobs)) as threads:
        futures = [threads.submit(job, stop) for job in jobs]
        for future in futures:
            future.add_done_callback(lambda done: stop.set() if done.exception() else None)
        try:
            yield
        finally:
            stop.set()
    for future in futures:
        future.result()


def stop_on_signals() -> Event:
    """An event that SIGINT, SIGTERM and SIGHUP set."""
    stop = Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # `nohup` ignores hang-ups on purpose.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            # From another thread, as a handler may interrupt one that holds the event's lock.
            signal.signal(number, lambda *_: Thread(target=stop.set).start())
    return stop
