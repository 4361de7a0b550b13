"""A trained model: texts in, verdicts out."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from models import storage
from models.encoder.runtime import Encoder
from models.ensemble import Ensemble, Floats, softmax
from models.features import DIMENSIONS, Features, Reader, Reading
from models.storage import Manifest
from models.text import Text

DEFAULT = Path(__file__).with_name("default")
SURE = 0.8  # a best probability below this asks for review


class Verdict(msgspec.Struct, gc=False):
    label: str
    probabilities: dict[str, float]
    needs_review: bool
    banks: list[str]
    second_opinion: bool  # whether the encoder was asked


class Reference(NamedTuple):
    """Held-out items, with the scores of a model that never saw them."""

    features: Features
    labels: NDArray[np.int64]
    scores: Floats


class Model:
    def __init__(
        self, files: Mapping[str, bytes], lenders: Path | None = None, origin: str = "The model"
    ) -> None:
        self.manifest, word_lists, arrays = storage.decode(files, origin)
        self._files = {name: files[name] for name in self.manifest.file_names}
        self.encoder = Encoder(files) if self.manifest.encoder else None
        self.name = self.manifest.name
        self.classes = self.manifest.classes
        self.class_shares = np.array(self.manifest.class_shares)
        self.learned = frozenset(self.manifest.learned)
        self.reader = Reader(
            word_lists, arrays["idf"].astype(np.float32), arrays["scripts"], lenders
        )
        table = np.zeros((DIMENSIONS, len(arrays["scales"])), np.int8)
        table[arrays["used"]] = arrays["table"]
        self.ensemble = Ensemble(table, arrays["scales"], arrays["offsets"], arrays["output"])
        self.reference = Reference(
            Features(*(arrays[f"reference_{part}"] for part in Features._fields)),
            arrays["reference_labels"],
            arrays["reference_scores"],
        )

    @classmethod
    def load(
        cls, folder: Path | None = None, lenders: Path | None = None, *, fast: bool = False
    ) -> "Model":
        """Load a saved model, or the packaged one.

        `lenders` extends the list of lenders. A `fast` model is the hashed one alone.
        """
        folder = folder or DEFAULT
        model = cls(storage.read_folder(folder), lenders, f"The model in {folder}")
        if fast:
            model.drop_encoder()
        return model

    @classmethod
    def assemble(
        cls,
        manifest: Manifest,
        reader: Reader,
        ensemble: Ensemble,
        reference: Reference,
        lenders: Path | None = None,
        encoder: Encoder | None = None,
    ) -> "Model":
        """Make a model from trained parts, by way of its files, so that saving changes nothing."""
        used = np.asarray(ensemble.table.any(axis=1))
        arrays: storage.Arrays = ensemble._asdict() | {
            "table": ensemble.table[used],
            "used": used,
            "idf": reader.idf.astype(np.float16),
            "scripts": reader.scripts,
            "reference_labels": reference.labels,
            "reference_scores": reference.scores,
        }
        for part, array in reference.features._asdict().items():
            arrays[f"reference_{part}"] = array
        return cls(storage.encode(manifest, reader.word_lists, arrays, encoder), lenders)

    def drop_encoder(self) -> None:
        """Become the hashed model alone, which frees the encoder's memory."""
        self.encoder = self.manifest.encoder = None
        arrays = {storage.ARRAYS: self._files[storage.ARRAYS]}
        self._files = storage.with_manifest(self.manifest, arrays)

    def files(self) -> dict[str, bytes]:
        return dict(self._files)

    def save(self, folder: Path) -> None:
        storage.write_folder(folder, self._files)

    def read(self, texts: Sequence[Text]) -> Reading:
        return self.reader.read(texts)

    def scores(self, features: Features) -> Floats:
        """Calibrated logits: a row for each text, a column for each class."""
        return self.ensemble.scores(features)

    def verdicts(self, reading: Reading, probabilities: NDArray[np.floating]) -> list[Verdict]:
        """Text that the model can't read gets the class shares, and always needs review."""
        chances = np.where(reading.readable[:, None], probabilities, self.class_shares)
        unsure = ~reading.readable | (chances.max(axis=1) < SURE)
        classes = self.classes
        verdicts = [
            Verdict(classes[best], {}, review, [], False)
            for best, review in zip(chances.argmax(axis=1).tolist(), unsure.tolist(), strict=True)
        ]
        # A class at a time, as a dict made from each row takes twice as long.
        for name, column in zip(classes, chances.round(4).T.tolist(), strict=True):
            for verdict, chance in zip(verdicts, column, strict=True):
                verdict.probabilities[name] = chance
        for row, lender in reading.lenders.tolist():
            name = self.reader.lender_names[lender]
            if name not in verdicts[row].banks:
                verdicts[row].banks.append(name)
        return verdicts

    def classify(self, texts: Sequence[Text]) -> list[Verdict]:
        return Scored(self, texts).verdicts()


class Scored:
    """Texts with their hashed scores, and the second opinions asked for so far."""

    def __init__(self, model: Model, texts: Sequence[Text], *, fast: bool = False) -> None:
        self._model, self._texts = model, texts
        self._encoder = None if fast else model.encoder
        self._opinions: dict[int, Floats] = {}
        self.reading = model.read(texts)
        self._frozen = model.scores(self.reading.features)

    def scores(self, corrections: Floats | float = 0.0) -> tuple[Floats, list[int]]:
        """The final logits, and the rows that had a second opinion.

        Online corrections are added after the blend, whole, so that they can overrule the encoder.
        """
        frozen, blend = self._frozen, self._model.manifest.encoder
        asked: list[int] = []
        if self._encoder and blend:
            unsure = softmax(frozen + corrections).max(axis=1) < blend.threshold
            asked = np.flatnonzero(unsure & self.reading.readable).tolist()
            if new := [row for row in asked if row not in self._opinions]:
                opinions = self._encoder.score_all([self._texts[row] for row in new])
                self._opinions.update(zip(new, opinions, strict=True))
            frozen = frozen.copy()
            for row in asked:
                frozen[row] = blend.of(frozen[row], self._opinions[row])
        return frozen + corrections, asked

    def verdicts(self, corrections: Floats | float = 0.0) -> list[Verdict]:
        scores, asked = self.scores(corrections)
        verdicts = self._model.verdicts(self.reading, softmax(scores))
        for row in asked:
            verdicts[row].second_opinion = True
        return verdicts
