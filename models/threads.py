"""Spreads work over threads. That gains time because kernels and the encoder release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Each = TypeVar("Each")
Result = TypeVar("Result")

CORES = (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()) or 1


def in_background(
    work: Callable[[Each], Result], items: Iterable[Each], threads: int = 1
) -> Iterator[Result]:
    """The results in order. While threads work on some items, this one makes the next.

    Unlike `Executor.map`, it takes only a few items ahead. If making an item fails, the results
    of those before it come first.
    """
    with ThreadPoolExecutor(threads) as pool:
        waiting: deque[Future[Result]] = deque()
        remaining = iter(items)
        while True:
            try:
                waiting.append(pool.submit(work, next(remaining)))
            except Exception as error:
                yield from (each.result() for each in waiting)
                if isinstance(error, StopIteration):
                    return
                raise
            if len(waiting) > threads:
                yield waiting.popleft().result()
