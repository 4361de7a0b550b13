"""What a model's manifest holds, and how the manifest of each released format is read."""

from datetime import date
from hashlib import file_digest
from pathlib import Path

import msgspec
from msgspec import UNSET, Struct, UnsetType

from models.encoder.blend import Blend
from models.encoder.passages import Prompt
from models.encoder.runtime import GRAPH, EncoderInfo
from models.names.phrases import Phrase
from models.questions import NO_RISK, RISKS, Question

# Raise this with any change to the arrays, or to how text becomes features.
FORMAT = 2


class ClassifierInfo(Struct, frozen=True, kw_only=True):
    """What is known of the part of a model that answers one question."""

    classes: tuple[str, ...]
    class_shares: tuple[float, ...]
    examples: int  # how many it was trained on
    members: dict[str, float]  # each member's weight in the ensemble
    blend: Blend | None = None  # when to ask the encoder, and how to weigh its answer
    # For each class that was added after the encoder was trained: the one that it was taken for.
    parents: dict[str, str] | UnsetType = UNSET

    def __post_init__(self) -> None:
        parents = self.parents or {}
        known = set(self.classes) - parents.keys()
        fits = not self.blend or len(self.blend.bias) == len(known)
        if len(self.class_shares) != len(self.classes) or not fits or {*parents.values()} - known:
            raise ValueError("its figures don't match its classes")


class Input(Struct, frozen=True):
    """A file or a model that went into training. A pipe has no checksum."""

    name: str
    sha256: str | None

    @classmethod
    def of(cls, path: Path) -> "Input":
        name = path.name.encode(errors="replace").decode()
        if str(path) == "-" or not path.is_file():
            return cls(name, None)
        with path.open("rb") as file:
            return cls(name, file_digest(file, "sha256").hexdigest())


class Manifest(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    name: str = ""
    questions: dict[Question, ClassifierInfo]
    trained: date | None = None
    inputs: tuple[Input, ...] = ()
    fingerprints: str = ""  # the checksum of that file, if it has one
    started_from: str | None = None
    learned: tuple[str, ...] = ()
    encoder: EncoderInfo | None = None
    added_lenders: tuple[Phrase, ...] = ()  # a user's, beside those in the arrays
    sha256: str = ""  # of all that decides an answer

    def __post_init__(self) -> None:
        if "label" not in self.questions:
            raise ValueError("it has no classes")
        risk = self.questions.get("risk")
        if risk and not {NO_RISK} < set(risk.classes) <= set(RISKS):
            raise ValueError(f"its risks are not {', '.join(RISKS)}")


class _Blend1(Struct, kw_only=True):
    base: str
    threshold: float
    hashed_weight: float
    encoder_weight: float
    bias: tuple[float, ...]
    held_out_accuracy: dict[str, float]


class Manifest1(Struct, kw_only=True):
    """The manifest of format 1, which answers one question."""

    name: str
    classes: tuple[str, ...]
    class_shares: tuple[float, ...]
    examples: int
    members: dict[str, float]
    started_from: str | None
    learned: tuple[str, ...]
    encoder: _Blend1 | None
    sha256: str

    def upgraded(self) -> Manifest:
        blend = encoder = None
        if self.encoder:
            fields = msgspec.structs.asdict(self.encoder)
            encoder = EncoderInfo(base=fields.pop("base"), prompt=Prompt(tokens=60), graph=(GRAPH,))
            blend = Blend(**fields)
        info = ClassifierInfo(
            classes=self.classes,
            class_shares=self.class_shares,
            examples=self.examples,
            members=self.members,
            blend=blend,
        )
        return Manifest(
            format=1,
            name=self.name,
            questions={"label": info},
            started_from=self.started_from,
            learned=self.learned,
            encoder=encoder,
            sha256=self.sha256,
        )
