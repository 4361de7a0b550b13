"""Spreads a long run of work over the cores, and gives the results in order."""

import io
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import chain, islice
from threading import Thread
from typing import Any, TypeVar

Each = TypeVar("Each")
Result = TypeVar("Result")

_USABLE = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
CORES = min(_USABLE or 1, 8)
"""How many cores to use. With more, what can't be shared out takes most of the time."""

_inherited: list[Callable[[Any], Any]] = []  # in a forked process: its work


def in_thread(work: Callable[[Each], Result], items: Iterable[Each]) -> Iterator[Result]:
    """Another thread works on each item while this one makes the next. That suits kernels."""
    return _in_order(ThreadPoolExecutor(1), work, items, ahead=1)


def in_processes(work: Callable[[Each], Result], items: Iterable[Each]) -> Iterator[Result]:
    """Forked copies of this process do the work, so only items and results are pickled."""
    remaining = iter(items)
    first = list(islice(remaining, 1))
    # macOS's libraries don't survive a fork, and some sandboxes lack the pool's semaphores.
    if first and CORES > 1 and sys.platform == "linux":
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing import get_context

        with suppress(OSError, NotImplementedError):
            pool = ProcessPoolExecutor(CORES, get_context("fork"), _start_process, (work,))
            return _in_order(pool, _do_inherited, chain(first, remaining), ahead=2 * CORES)
    return map(work, chain(first, remaining))


def _start_process(work: Callable[[Any], Any]) -> None:
    from multiprocessing import parent_process

    def end_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    _inherited.append(work)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle
    sys.stdout = sys.stderr = io.StringIO()  # a thread may have held their locks at the fork
    Thread(target=end_with_parent, daemon=True).start()


def _do_inherited(item: object) -> Any:
    return _inherited[0](item)


def _in_order(
    pool: Executor, work: Callable[[Each], Result], items: Iterable[Each], ahead: int
) -> Iterator[Result]:
    """Unlike `Executor.map`, this takes only a few items ahead.

    If making an item fails, the results of those before it come first.
    """
    waiting: deque[Future[Result]] = deque()
    remaining = iter(items)
    with pool:
        while True:
            try:
                waiting.append(pool.submit(work, next(remaining)))
            except Exception as error:
                yield from (each.result() for each in waiting)
                if isinstance(error, StopIteration):
                    return
                raise
            while len(waiting) > ahead or (waiting and waiting[0].done()):
                yield waiting.popleft().result()
