"""Gives an article its kind from its topic."""

from typing import Literal, Protocol

from models.questions import NO_RISK

Kind = Literal["news", "price_tick", "tip", "consumer", "roundup"]

KIND_OF_TOPIC: dict[str | None, Kind] = {
    "market": "price_tick",
    "tip": "tip",
    "advice": "consumer",
    "roundup": "roundup",
}
# Readers hide the other kinds, so news that is taken for one costs more than the reverse.
_LEAST_PROBABILITY = 0.5


class Answered(Protocol):
    """A prediction or an event."""

    @property
    def topic(self) -> str | None: ...
    @property
    def topic_probability(self) -> float | None: ...
    @property
    def risk(self) -> str | None: ...


def kind_of(answers: Answered) -> Kind:
    """The kind that a topic stands for, if the topic is likely enough and there is no risk."""
    if (answers.topic_probability or 0) < _LEAST_PROBABILITY or answers.risk not in (None, NO_RISK):
        return "news"
    return KIND_OF_TOPIC.get(answers.topic, "news")
