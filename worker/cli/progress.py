"""Show how far a long command has got, and suggest --fast for a large file."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, TypeVar

from worker.cli.output import console, say

if TYPE_CHECKING:
    from rich.progress import Progress

Each = TypeVar("Each")

_LARGE_BYTES, _MANY_ROWS = 10_000_000, 10_000
_LOG_SECONDS = 15


@contextmanager
def tracked(
    items: Iterable[Each], doing: str, total: int | None = None, *, is_shown: bool = True
) -> Iterator[Iterable[Each]]:
    """Give the items back. On a terminal, a bar counts them as they are taken."""
    if is_shown and sys.stderr.isatty():
        with _bars() as bars:
            yield bars.track(items, total, description=doing)
    else:
        yield items


def _bars() -> "Progress":
    """Progress bars that show on a terminal and then vanish."""
    from rich.progress import MofNCompleteColumn, Progress

    return Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=console(stderr=True),
        transient=True,
        redirect_stdout=False,
        disable=not sys.stderr.isatty(),
    )


def suggesting_fast(rows: Iterator[Each], file: Path, has_encoder: bool) -> Iterator[Each]:
    """Pass rows on, and name --fast at the start of a large file or well into a long stream."""
    is_large = file.is_file() and file.stat().st_size > _LARGE_BYTES
    yield from islice(rows, 0 if is_large else _MANY_ROWS)
    for row in islice(rows, 1):
        if has_encoder:
            say(
                "This may take a while: with the second opinion, 100,000 rows take minutes. "
                "With --fast they take seconds, and a few more answers are wrong."
            )
        yield row
    yield from rows


@contextmanager
def stages() -> Iterator[Callable[[str, int, int], None]]:
    """Give a function that shows progress: a bar on a terminal, or else a line now and then."""
    with _bars() as bars:
        bar, logged = bars.add_task("Starting", total=None), monotonic()

        def step(doing: str, done: int, total: int) -> None:
            nonlocal logged
            bars.update(bar, description=doing, completed=done, total=total)
            if bars.disable and monotonic() - logged > _LOG_SECONDS:
                say(f"{doing}: step {min(done + 1, total):,} of {total:,}")
                logged = monotonic()

        yield step


@contextmanager
def steps(doing: str) -> Iterator[Callable[[int, int], None]]:
    """Show the progress of a job that has one stage."""
    with stages() as step:
        yield partial(step, doing)
