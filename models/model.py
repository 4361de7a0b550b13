"""Loads a trained model, and classifies texts with it."""

from base64 import b64decode, b64encode
from collections.abc import Mapping, Sequence
from pathlib import Path
from zlib import crc32

import msgspec
import numpy as np
from msgspec.structs import replace

from models import fingerprints, risk, storage
from models.arrays import Doubles, Flags, Floats, Ints
from models.classifier import Classifier, from_arrays
from models.encoder.runtime import Encoder
from models.ensemble import softmax
from models.features import Reader, Reading
from models.manifest import Manifest
from models.names.lenders import phrases_of, read_lenders
from models.names.phrases import Phrase, WordLists
from models.questions import Question
from models.text import Example, Text

DEFAULT = Path(__file__).with_name("default")
# The lenders that models of format 1 were trained with, which they don't hold themselves.
_LENDERS_1 = Path(__file__).with_name("names") / "lenders-1.json"
_OPINION = np.dtype("<f4")
SURE = 0.8  # a best probability below this asks for review

Corrections = Mapping[Question, Floats | float]
"""What online learning adds to each question's scores."""


class Prediction(msgspec.Struct, gc=False):
    """A model's answers about one text. A question that it doesn't answer gets None."""

    label: str  # the likeliest class
    probabilities: dict[str, float]
    needs_review: bool
    second_opinion: bool  # whether the encoder was asked
    topic: str | None = None
    topic_probability: float | None = None
    risk: str | None = None
    risk_probability: float | None = None  # that there is any risk


class Model:
    """Reads texts, and answers questions about them with a classifier for each question.

    A `fast` model is the hashed one alone.
    """

    def __init__(
        self, files: Mapping[str, bytes], origin: str = "The model", *, fast: bool = False
    ) -> None:
        self.manifest, arrays, self.encoder, kept = storage.decode(files, origin, fast=fast)
        self._files: Mapping[str, bytes] = kept
        self.name = self.manifest.name
        self.learned = frozenset(self.manifest.learned)
        self.fingerprints = self._files.get(storage.FINGERPRINTS, b"")
        # Format 1 has one checksum, which covers its encoder.
        checksum = (self.encoder.info.sha256 or self.manifest.sha256) if self.encoder else ""
        self.encoder_tag = checksum[:8]
        lenders = arrays["lenders"].data if "lenders" in arrays else _LENDERS_1.read_bytes()
        self.reader = Reader(
            msgspec.json.decode(arrays["word_lists"].data, type=WordLists),
            msgspec.json.decode(lenders, type=list[Phrase]),
            self.manifest.added_lenders,
            arrays["idf"].astype(np.float32),
            arrays["scripts"],
        )
        self.classifiers = from_arrays(self.manifest.questions, arrays)
        self.choices = {question: each.classes for question, each in self.classifiers.items()}
        self.classes = self.choices["label"]

    @classmethod
    def load(
        cls, folder: Path | None = None, lenders: Path | None = None, *, fast: bool = False
    ) -> "Model":
        """Load a saved model, or the packaged one, and add any `lenders` to it."""
        folder = folder or DEFAULT
        model = cls(storage.Folder(folder), f"The model in {folder}", fast=fast)
        return model.with_lenders(lenders)

    def lenders_lacking(self, path: Path | None) -> tuple[Phrase, ...]:
        """The spellings in a user's list of lenders that have not been added to this model."""
        added = set(self.manifest.added_lenders)
        return tuple(each for each in phrases_of(read_lenders(path)) if each not in added)

    def with_lenders(self, path: Path | None) -> "Model":
        """The model that also knows these lenders. It answers otherwise, so has another name."""
        if not (lacking := self.lenders_lacking(path)):
            return self
        added = self.manifest.added_lenders + lacking
        name = f"{self.name}-lenders-{crc32(msgspec.json.encode(added)):08x}"
        manifest = replace(self.manifest, name=name, added_lenders=added)
        return Model(storage.with_manifest(manifest, self._files, self.encoder))

    def has_seen(self, examples: Sequence[Example]) -> Flags:
        """Which examples it was trained on, by their text or by their place in the label log."""
        logged = [not self.learned.isdisjoint(each.log_keys) for each in examples]
        return fingerprints.are_among(examples, self.fingerprints) | np.array(logged, np.bool_)

    def is_trained_as(self, other: "Model") -> bool:
        """Whether two models are the same, but for any lenders added since."""
        names = (self._files.keys() | other._files.keys()) - {storage.MANIFEST}
        return all(self._files.get(name) == other._files.get(name) for name in names)

    @classmethod
    def assemble(
        cls,
        manifest: Manifest,
        reader: Reader,
        classifiers: Mapping[Question, Classifier],
        encoder: Encoder | None = None,
        trained_on: bytes = b"",
    ) -> "Model":
        """Make a model from trained parts, by way of its files, so that saving changes nothing."""
        arrays: storage.Arrays = {
            "word_lists": np.frombuffer(msgspec.json.encode(reader.word_lists), np.uint8),
            "lenders": np.frombuffer(msgspec.json.encode(reader.lenders), np.uint8),
            "idf": reader.idf.astype(np.float16),
            "scripts": reader.scripts,
        }
        for question, classifier in classifiers.items():
            arrays |= classifier.arrays(question)
        return cls(storage.encode(manifest, arrays, encoder, trained_on))

    def files(self) -> dict[str, bytes]:
        return dict(self._files)

    def move_files_to_disk(self, folder: Path) -> None:
        """Free the memory of its files, which are needed only to save or to store it again."""
        if not isinstance(self._files, storage.OnDisk):
            self._files = storage.OnDisk(self._files, folder)
            if self.encoder:
                self.encoder.source = self._files

    def save(self, folder: Path) -> None:
        storage.write_folder(folder, self._files)

    def read(self, texts: Sequence[Text]) -> Reading:
        return self.reader.read(texts)

    def add_opinions(self, question: Question, scores: Floats, opinions: Sequence[str]) -> None:
        """Blend into each row of hashed scores what this encoder said of it, if it was asked."""
        tag = self.encoder_tag
        if rows := [row for row, each in enumerate(opinions) if tag and each.startswith(tag)]:
            found = np.array(
                [np.frombuffer(b64decode(opinions[at][len(tag) :]), _OPINION) for at in rows]
            )
            scores[rows] = self.classifiers[question].blended(scores[rows], found)

    def classify(self, texts: Sequence[Text]) -> list[Prediction]:
        return Scored(self, texts).predictions({})


class Scored:
    """A batch of texts, read once and scored for every question.

    The encoder runs once on each text for which the hashed model is unsure of any answer, and its
    scores then count for every question.
    """

    def __init__(self, model: Model, texts: Sequence[Text], *, fast: bool = False) -> None:
        self._model = model
        self.reading = reading = model.read(texts)
        sums = model.classifiers["label"].ensemble.table.sums(reading.features)
        self._frozen = {q: each.ensemble.scores_from(sums) for q, each in model.classifiers.items()}
        self.asked = np.zeros(len(texts), np.bool_)
        self.opinions = [""] * len(texts)
        """For each text that the encoder was asked about: its tag, then its scores in base64."""
        if fast or not model.encoder:
            return
        blends = {q: info.blend for q, info in model.manifest.questions.items() if info.blend}
        for question, blend in blends.items():
            self.asked |= softmax(self._frozen[question]).max(axis=1) < blend.threshold
        self.asked &= reading.readable
        if rows := np.flatnonzero(self.asked).tolist():
            found = model.encoder.score_all([texts[row] for row in rows]).astype(_OPINION)
            for row, scores in zip(rows, found, strict=True):
                self.opinions[row] = model.encoder_tag + b64encode(scores).decode()
            for question in blends:
                model.add_opinions(question, self._frozen[question], self.opinions)

    def answers(self, question: Question, correction: Floats | float = 0.0) -> tuple[Ints, Doubles]:
        """Each text's answer, and its probabilities. Unreadable text gets the class shares.

        An online correction is added after the blend, whole, so that it can overrule the encoder.
        """
        info = self._model.manifest.questions[question]
        chances = softmax(self._frozen[question] + correction)
        chances[~self.reading.readable] = info.class_shares
        if question == "risk":
            return risk.levels(chances, info.classes), chances
        return chances.argmax(axis=1), chances

    def named(self, question: Question) -> list[str]:
        """Each text's answer from the frozen model."""
        names = self._model.choices[question]
        return [names[best] for best in self.answers(question)[0].tolist()]

    def is_unsure(self, chances: Doubles) -> Flags:
        return np.asarray(~self.reading.readable | (chances.max(axis=1) < SURE))

    def predictions(self, corrections: Corrections) -> list[Prediction]:
        classes = self._model.classes
        best, chances = self.answers("label", corrections.get("label", 0.0))
        columns = (best.tolist(), self.is_unsure(chances).tolist(), self.asked.tolist())
        predictions = [
            Prediction(classes[label], {}, review, asked, topic, of_topic, level, of_risk)
            for label, review, asked, topic, of_topic, level, of_risk in zip(
                *columns,
                *self._named("topic", corrections),
                *self._named("risk", corrections),
                strict=True,
            )
        ]
        # A class at a time, as a dict made from each row takes twice as long.
        for name, column in zip(classes, chances.round(4).T.tolist(), strict=True):
            for prediction, chance in zip(predictions, column, strict=True):
                prediction.probabilities[name] = chance
        return predictions

    def _named(
        self, question: Question, corrections: Corrections
    ) -> tuple[Sequence[str | None], Sequence[float | None]]:
        """Each text's topic or risk, and the probability that is published with it."""
        if not (names := self._model.choices.get(question)):
            return ([None] * len(self.asked),) * 2
        best, chances = self.answers(question, corrections.get(question, 0.0))
        chance = risk.of_any(chances, names) if question == "risk" else chances.max(axis=1)
        return [names[each] for each in best.tolist()], chance.round(4).tolist()
