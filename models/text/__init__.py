"""The texts that a model reads. The modules here split them into words and find phrases."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Protocol, TypeVar

import msgspec

from models.questions import Question

BATCH = 250  # texts read at once: enough to be quick, and few enough to stay in the cache
BATCH_CHARACTERS = 2_000_000
LEAD_CHARACTERS = 300
MODEL_LABELLED = "model-labelled"  # in the column `labelled_by`

Each = TypeVar("Each")


class Text(Protocol):
    """An article as the model sees it. Any field may be empty."""

    @property
    def title(self) -> str: ...
    @property
    def summary(self) -> str: ...
    @property
    def body(self) -> str: ...
    @property
    def url(self) -> str: ...
    @property
    def source(self) -> str: ...


class Item(msgspec.Struct, frozen=True, gc=False):
    """A plain `Text`."""

    title: str = ""
    summary: str = ""
    body: str = ""
    url: str = ""
    source: str = ""


class Example(Item, frozen=True):
    """A text with its class, topic and risk. Any of them may be empty."""

    label: str = ""
    topic: str = ""
    risk: str = ""
    published: str = ""
    # False for rows picked on purpose: they teach, but say nothing about class shares.
    random: bool = True
    # True for a label that `annotate` made: it teaches, but a model can't be scored against it.
    guessed: bool = False
    # The answers in the label log that this row came from, if any.
    log_keys: tuple[str, ...] = ()

    def answer(self, question: Question) -> str:
        return str(getattr(self, question))


def lead_of(text: Text) -> str:
    """The start of the summary, or of the body if there is none."""
    return (text.summary or text.body)[:LEAD_CHARACTERS]


def size_of(text: Text) -> int:
    return len(text.title) + len(text.summary) + len(text.body)


def batches(
    things: Iterable[Each], size: Callable[[Any], int] = size_of, most: int = BATCH
) -> Iterator[list[Each]]:
    """Split texts into lists that are bounded by both count and size."""
    batch, total = [], 0
    for thing in things:
        batch.append(thing)
        total += size(thing)
        if len(batch) == most or total >= BATCH_CHARACTERS:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
