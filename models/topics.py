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
# Readers hide the other kinds, so news that is taken for one costs more than the reverse. It is
# most often taken for a price move, since many stories begin with one.
_LEAST_PROBABILITY: dict[Kind, float] = {
    "price_tick": 0.9,
    "tip": 0.7,
    "consumer": 0.7,
    "roundup": 0.7,
}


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
    kind = KIND_OF_TOPIC.get(answers.topic)
    is_likely = kind and (answers.topic_probability or 0) >= _LEAST_PROBABILITY[kind]
    return kind if kind and is_likely and answers.risk in (None, NO_RISK) else "news"
