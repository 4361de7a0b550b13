"""Reads and writes a model's files: a JSON manifest with a checksum, and arrays. No pickle."""

import hashlib
import io
import os
import weakref
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.lib.format import read_array
from numpy.typing import NDArray

from models.encoder.runtime import GRAPH, NOTICE, TOKENIZER, Encoder
from models.errors import DamagedModelError, ModelError
from models.features import DIMENSIONS
from models.manifest import FORMAT, Manifest, Manifest1
from models.parallel import CORES
from models.questions import Question
from models.text.tokens import SCRIPTS

MANIFEST, ARRAYS, FINGERPRINTS = "manifest.json", "arrays.npz", "fingerprints.bin"
# Room for two million learned labels, and for the arrays of 100 classes and 100 topics, unpacked.
_MAX_BYTES = {MANIFEST: 100_000_000, ARRAYS: 500_000_000, FINGERPRINTS: 100_000_000}
_ANY_FILE = (MANIFEST, ARRAYS, FINGERPRINTS, TOKENIZER, NOTICE, f"{GRAPH}*")

Arrays = dict[str, NDArray[Any]]


class Stored(NamedTuple):
    manifest: Manifest
    arrays: Arrays
    encoder: Encoder | None
    files: dict[str, bytes]


class _Versioned(msgspec.Struct):
    format: int


def array_name(question: Question, part: str) -> str:
    return part if question == "label" else f"{question}_{part}"


def encode(
    manifest: Manifest, arrays: Arrays, encoder: Encoder | None, fingerprints: bytes = b""
) -> dict[str, bytes]:
    """The model's files. One with no name is named after its checksum."""
    buffer = io.BytesIO()
    np.savez_compressed(buffer, allow_pickle=False, **arrays)
    return with_manifest(manifest, {ARRAYS: buffer.getvalue(), FINGERPRINTS: fingerprints}, encoder)


def with_manifest(
    manifest: Manifest, files: Mapping[str, bytes], encoder: Encoder | None
) -> dict[str, bytes]:
    """The arrays and fingerprints among `files`, with this manifest and encoder."""
    kept = {name: files[name] for name in (ARRAYS, FINGERPRINTS) if files.get(name)}
    manifest = replace(
        manifest,
        format=FORMAT,
        encoder=encoder and replace(encoder.info, sha256=_encoder_checksum(encoder)),
        fingerprints=_sha256(kept[FINGERPRINTS]) if FINGERPRINTS in kept else "",
    )
    checksum = _checksum(manifest, kept[ARRAYS])
    manifest = replace(manifest, sha256=checksum, name=manifest.name or f"model-{checksum[:10]}")
    text = msgspec.json.format(msgspec.json.encode(manifest)) + b"\n"
    return {MANIFEST: text} | kept | (encoder.files if encoder else {})


def decode(files: Mapping[str, bytes], origin: str, *, fast: bool = False) -> Stored:
    """Check and unpack a model's files. With `fast`, it becomes a model that has no encoder."""
    try:
        _check_size(MANIFEST, len(files[MANIFEST]), origin)
        manifest = _checked_manifest(files, origin)
        arrays, encoder = _unpack(files[ARRAYS]), None
        _check_shapes(manifest, arrays)
        kept = {name: files[name] for name in (MANIFEST, ARRAYS)}
        if manifest.fingerprints:
            kept[FINGERPRINTS] = files[FINGERPRINTS]
            _compare(_sha256(kept[FINGERPRINTS]), manifest.fingerprints)
        if manifest.encoder and fast:
            kept = with_manifest(manifest := replace(manifest, encoder=None), kept, None)
        elif manifest.encoder:
            encoder = Encoder(manifest.encoder, files)
            kept |= encoder.files
            if manifest.format > 1:
                _compare(_encoder_checksum(encoder), manifest.encoder.sha256)
        return Stored(manifest, arrays, encoder, kept)
    except KeyError as error:
        raise DamagedModelError(f"{origin} is damaged: {error.args[0]} is missing") from error
    except RecursionError as error:
        raise DamagedModelError(f"{origin} is damaged: {MANIFEST} is nested too deeply") from error
    except (ValueError, msgspec.DecodeError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise DamagedModelError(f"{origin} is damaged: {error}") from error


def _checked_manifest(files: Mapping[str, bytes], origin: str) -> Manifest:
    version = msgspec.json.decode(files[MANIFEST], type=_Versioned).format
    if version == FORMAT:
        manifest = msgspec.json.decode(files[MANIFEST], type=Manifest)
        _compare(_checksum(manifest, files[ARRAYS]), manifest.sha256)
        return manifest
    if version == 1:
        old = msgspec.json.decode(files[MANIFEST], type=Manifest1)
        parts = [files[ARRAYS], msgspec.json.encode([old.classes, old.class_shares])]
        if old.encoder:
            parts += msgspec.json.encode(old.encoder), files[GRAPH], files[TOKENIZER]
        _compare(_sha256(*parts), old.sha256)
        return old.upgraded()
    advice = "upgrade bankwire" if version > FORMAT else "train it again"
    raise DamagedModelError(
        f"{origin} has format {version}, and this bankwire reads formats 1 to {FORMAT}: {advice}"
    )


class Folder(dict[str, bytes]):
    """A model's files, each read when it is first needed."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def __missing__(self, name: str) -> bytes:
        try:
            _check_size(name, (self._path / name).stat().st_size, f"The model in {self._path}")
            return self.setdefault(name, (self._path / name).read_bytes())
        except OSError as error:
            raise ModelError(
                f"Cannot load a model from {self._path}: {error.filename}: {error.strerror}"
            ) from error


class OnDisk(Mapping[str, bytes]):
    """Files that take no memory. They are in one nameless file, which goes when this does."""

    def __init__(self, files: Mapping[str, bytes], folder: Path) -> None:
        self._file = TemporaryFile(dir=folder)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._spans: dict[str, tuple[int, int]] = {}
        for name, content in files.items():
            self._spans[name] = len(content), self._file.tell()
            self._file.write(content)
        self._file.flush()

    def __getitem__(self, name: str) -> bytes:
        return os.pread(self._file.fileno(), *self._spans[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._spans)

    def __len__(self) -> int:
        return len(self._spans)


def prepare_folder(folder: Path) -> None:
    """Make the folder for a new model. One that holds any file of a model is refused."""
    if taken := [file.name for pattern in _ANY_FILE for file in sorted(folder.glob(pattern))]:
        raise ModelError(
            f"{folder} already holds {', '.join(taken)}, and a model is never replaced: "
            "choose another folder"
        )
    folder.mkdir(parents=True, exist_ok=True)


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """Save a model beside the folder's other files. None gets its name until all are written."""
    try:
        prepare_folder(folder)
        for name, content in files.items():
            (folder / f"{name}.new").write_bytes(content)
        for name in files:
            (folder / f"{name}.new").rename(folder / name)
    except OSError as error:
        raise ModelError(f"Cannot save the model in {folder}: {error.strerror}") from error


def _check_size(name: str, size: int, origin: str) -> None:
    if size > _MAX_BYTES.get(name, size):
        raise DamagedModelError(f"{origin} is damaged: {name} is over {_MAX_BYTES[name]:,} bytes")


def _unpack(packed: bytes) -> Arrays:
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        entries = archive.infolist()
        if sum(entry.file_size for entry in entries) > _MAX_BYTES[ARRAYS]:
            raise ValueError(f"{ARRAYS} unpacks to more than {_MAX_BYTES[ARRAYS]:,} bytes")
        # zipfile unpacks the other methods whole, whatever size an entry claims.
        if any(entry.compress_type > zipfile.ZIP_DEFLATED for entry in entries):
            raise ValueError(f"{ARRAYS} is not compressed as NumPy does it")
        with ThreadPoolExecutor(CORES) as threads:
            arrays = threads.map(read_array, list(map(archive.open, entries)))
            return {Path(e.filename).stem: each for e, each in zip(entries, arrays, strict=True)}


def _sha256(*parts: bytes) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.hexdigest()


def _checksum(manifest: Manifest, arrays: bytes) -> str:
    inputs = [manifest.questions, manifest.encoder, manifest.added_lenders]
    return _sha256(arrays, msgspec.json.encode(inputs))


def _encoder_checksum(encoder: Encoder) -> str:
    """The encoder has its own, so that --fast need not read its files."""
    return _sha256(*(encoder.source[name] for name in (*encoder.info.graph, TOKENIZER)))


def _compare(found: str, checksum: str) -> None:
    if found != checksum:
        raise ValueError("its files don't match their checksum")


def _check_shapes(manifest: Manifest, arrays: Arrays) -> None:
    """Refuse arrays that disagree, as the kernels don't check bounds."""
    shapes: dict[str, tuple[int, ...]] = {"idf": (DIMENSIONS,), "scripts": (SCRIPTS,)}
    for question, info in manifest.questions.items():
        used, output, indptr, indices = (
            arrays[array_name(question, part)]
            for part in ("used", "output", "reference_indptr", "reference_indices")
        )
        classes, units = len(info.classes), len(output)
        own = {
            "used": (DIMENSIONS,),
            "table": (np.count_nonzero(used), classes + units),
            "scales": (classes + units,),
            "offsets": (classes + units,),
            "output": (units, classes),
            "reference_labels": (len(indptr) - 1,),
            "reference_scores": (len(indptr) - 1, classes),
            "reference_values": indices.shape,
        }
        if (owners := arrays.get(array_name(question, "mixture_owners"))) is not None:
            rows = len(arrays[array_name(question, "mixture_effect")])
            own["mixture_owners"] = own["mixture_bias"] = (len(owners),)
            own |= {"mixture_output": (units, len(owners)), "mixture_effect": (rows, classes)}
            if np.any((owners < 0) | (owners >= rows)):
                raise ValueError("its mixture points outside the classes")
        shapes |= {array_name(question, part): shape for part, shape in own.items()}
        lengths = np.diff(indptr, prepend=0, append=len(indices))
        if np.any((indices < 0) | (indices >= DIMENSIONS)) or np.any(lengths < 0):
            raise ValueError("its reference set points outside the features")
    for name, shape in shapes.items():
        if arrays[name].shape != shape:
            raise ValueError(f"the array {name} has the shape {arrays[name].shape}, not {shape}")
