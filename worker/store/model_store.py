"""Keeps the active offline model, and the one before it, in Redis, so that workers agree."""

from collections.abc import Callable, Sequence
from hashlib import blake2b
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Struct
from redis.client import Pipeline

from bankwire import BankwireError, Client, InvalidMessageError
from models.classes import spelling
from models.questions import NOUNS, QUESTIONS, Question

if TYPE_CHECKING:
    from models.model import Model

UPGRADE = "`bankwire model activate` switches to this release's model, which gives topic and risk"


class ModelInfo(Struct, frozen=True):
    digest: str
    name: str
    classes: tuple[str, ...]
    topics: tuple[str, ...] = ()
    risks: tuple[str, ...] = ()

    def choices(self, question: Question) -> tuple[str, ...]:
        return {"label": self.classes, "topic": self.topics, "risk": self.risks}[question]

    def answer_named(self, question: Question, name: str) -> str:
        """The model's answer that `name` spells."""
        if not (choices := self.choices(question)):
            raise InvalidMessageError(f"the model {self.name} gives no {question}: {UPGRADE}")
        return find_class(name, choices, NOUNS[question])


def decode_info(data: bytes | None) -> ModelInfo | None:
    return msgspec.json.decode(data, type=ModelInfo) if data else None


def active_model(client: Client) -> ModelInfo | None:
    data: Any = client.redis.hget(client.keys.model, "active")
    return decode_info(data)


def find_class(name: str, classes: Sequence[str], noun: str = "class") -> str:
    """The class that `name` spells, by the rule that training uses."""
    wanted = spelling(name)
    for label in classes:
        if spelling(label) == wanted:
            return label
    raise InvalidMessageError(f"unknown {noun} {name[:60]!r}: use one of {', '.join(classes)}")


def answer_named(client: Client, question: Question, name: str) -> str:
    """The active model's answer that `name` spells. Until there is a model, any name passes."""
    model = active_model(client)
    return model.answer_named(question, name) if model else name


def describe(model: "Model") -> ModelInfo:
    digest = blake2b(digest_size=12)
    for name, content in sorted(model.files().items()):
        digest.update(f"{name}:{len(content)}:".encode())
        digest.update(content)
    choices = (model.choices.get(question, ()) for question in QUESTIONS)
    return ModelInfo(digest.hexdigest(), model.name, *choices)


def activate(client: Client, model: "Model", *, replace: bool = True) -> ModelInfo:
    """Make workers use `model`, keeping the last for a rollback. Returns the active one."""
    info, streams = describe(model), _streams(client, model.classes)

    def switch(pipeline: Pipeline) -> ModelInfo:
        active, previous = active_and_previous(client)
        if active and (active == info or not replace):
            return active
        pipeline.multi()
        if previous:
            pipeline.delete(_files_key(client, previous))
        pipeline.hset(_files_key(client, info), mapping=model.files())  # type: ignore[arg-type]
        pipeline.sadd(client.keys.streams, *streams)
        _point(client, pipeline, info, active)
        return info

    return _atomically(client, switch)


def roll_back(client: Client) -> ModelInfo:
    """Swap the active model with the one before it."""

    def switch(pipeline: Pipeline) -> ModelInfo:
        active, previous = active_and_previous(client)
        if previous is None:
            raise BankwireError("there is no earlier model to roll back to")
        pipeline.multi()
        _point(client, pipeline, previous, active)
        return previous

    return _atomically(client, switch)


def fetch(client: Client, info: ModelInfo, *, fast: bool = False) -> "Model":
    from models.model import Model

    return Model(files_of(client, info), fast=fast)


def files_of(client: Client, info: ModelInfo) -> dict[str, bytes]:
    files: Any = client.redis.hgetall(_files_key(client, info))
    return {name.decode(): data for name, data in files.items()}


def _atomically(client: Client, switch: Callable[[Pipeline], ModelInfo]) -> ModelInfo:
    transaction: Callable[..., Any] = client.redis.transaction
    active: ModelInfo = transaction(switch, client.keys.model, value_from_callable=True)
    return active


def active_and_previous(client: Client) -> list[ModelInfo | None]:
    stored: Any = client.redis.hmget(client.keys.model, ["active", "previous"])
    return [decode_info(data) for data in stored]


def _point(
    client: Client, pipeline: Pipeline, active: ModelInfo, previous: ModelInfo | None
) -> None:
    pipeline.hset(client.keys.model, "active", msgspec.json.encode(active))
    if previous:
        pipeline.hset(client.keys.model, "previous", msgspec.json.encode(previous))


def _files_key(client: Client, info: ModelInfo) -> str:
    return f"{client.keys.model}:{info.digest}"


def _streams(client: Client, classes: tuple[str, ...]) -> list[str]:
    owners: dict[str, str] = {}
    for label in classes:
        stream = client.keys.tagged_as(label)
        if (other := owners.setdefault(stream, label)) != label:
            raise BankwireError(
                f"the classes {other!r} and {label!r} would share the stream {stream}: "
                "rename one and train again"
            )
    return list(owners)
