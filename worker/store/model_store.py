"""Reads the active model from Redis, and says which answers labelers may give."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import msgspec
from msgspec import Struct

from bankwire import BankwireError, Client, InvalidMessageError
from models.classes import MAX_CLASSES, spelling
from models.questions import NOUNS, QUESTIONS, Question
from worker.store import model_files

if TYPE_CHECKING:
    from models.model import Model

_LONGEST_NAME = 100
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
        try:
            return find_class(name, choices, NOUNS[question])
        except InvalidMessageError as error:
            hint = "" if question == "risk" else "; `bankwire model collect` allows a new one"
            raise InvalidMessageError(f"{error}{hint}") from None


_described: "WeakKeyDictionary[Model, ModelInfo]" = WeakKeyDictionary()  # digests are slow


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
    """The answer that `name` spells, of those accepted. Until there is a model, any name passes."""
    model = accepted_answers(client)
    return model.answer_named(question, name) if model else name


def accepted_answers(client: Client) -> ModelInfo | None:
    """The active model's answers, followed by those that are being collected."""
    if (model := active_model(client)) is None:
        return None
    choices = {question: model.choices(question) for question in QUESTIONS}
    for question, name in read_collected(client):
        if choices[question] and spelling(name) not in map(spelling, choices[question]):
            choices[question] += (name,)
    return ModelInfo(model.digest, model.name, *choices.values())


def read_collected(client: Client) -> list[tuple[Question, str]]:
    stored: Any = client.redis.smembers(_collected_key(client))
    return sorted(msgspec.json.decode(each, type=tuple[Question, str]) for each in stored)


def collect(client: Client, question: Question, name: str, *, stop: bool = False) -> str:
    """Accept labels with an answer that the model lacks, or stop that. Returns its spelling."""
    model, name, noun = accepted_answers(client), " ".join(name.split()), NOUNS[question]
    if stop:
        own = [each for of, each in read_collected(client) if of == question]
        if not own:
            raise BankwireError(f"no {noun} is being collected")
        name = find_class(name, own, noun)
        client.redis.srem(_collected_key(client), msgspec.json.encode([question, name]))
        return name
    if not (model and (choices := model.choices(question))):
        raise BankwireError(f"no active model gives a {noun}")
    if spelling(name) in map(spelling, choices):
        return find_class(name, choices)
    if not 0 < len(name) <= _LONGEST_NAME or len(choices) >= MAX_CLASSES:
        raise BankwireError(
            f"a {noun} needs a name of up to {_LONGEST_NAME} characters, "
            f"and there can be {MAX_CLASSES} of them"
        )
    if question == "label":
        streams_of(client, (*choices, name))
    add_collected(client, [(question, name)])
    return name


def add_collected(client: Client, answers: Iterable[tuple[Question, str]]) -> None:
    for question, name in answers:
        if question == "label":  # so that its stream is trimmed
            client.redis.sadd(client.keys.streams, client.keys.tagged_as(name))
        client.redis.sadd(_collected_key(client), msgspec.json.encode([question, name]))


def describe(model: "Model") -> ModelInfo:
    if model not in _described:
        choices = (model.choices.get(question, ()) for question in QUESTIONS)
        _described[model] = ModelInfo(model_files.digest_of(model.files()), model.name, *choices)
    return _described[model]


def fetch(client: Client, info: ModelInfo, *, fast: bool = False) -> "Model":
    from models.model import Model

    return Model(model_files.read(client, info.digest), fast=fast)


def _collected_key(client: Client) -> str:
    return f"{client.keys.model}:collected"


def streams_of(client: Client, classes: tuple[str, ...]) -> list[str]:
    """Each class's stream. Two classes that would share one are refused."""
    owners: dict[str, str] = {}
    for label in classes:
        stream = client.keys.tagged_as(label)
        if (other := owners.setdefault(stream, label)) != label:
            raise BankwireError(
                f"the classes {other!r} and {label!r} would share the stream {stream}: rename one"
            )
    return list(owners)
