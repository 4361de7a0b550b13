"""Keeps models' files in Redis. An encoder is most of a model's size, so models share theirs."""

from collections.abc import Iterable, Mapping
from hashlib import blake2b
from typing import TYPE_CHECKING, Any

from redis.client import Pipeline

from bankwire import Client

if TYPE_CHECKING:
    from models.model import Model

_ENCODER = "encoder"  # the field of a model's hash that has the digest of its encoder's files


def digest_of(files: Mapping[str, bytes]) -> str:
    digest = blake2b(digest_size=12)
    for name, content in sorted(files.items()):
        digest.update(f"{name}:{len(content)}:".encode())
        digest.update(content)
    return digest.hexdigest()


def read(client: Client, digest: str) -> dict[str, bytes]:
    stored: Any = client.redis.hgetall(_key(client, digest))
    files = {name.decode(): data for name, data in stored.items()}
    shared = files.pop(_ENCODER, None)
    return files | read(client, shared.decode()) if shared else files


def read_one(client: Client, digest: str, name: str) -> bytes | None:
    data: Any = client.redis.hget(_key(client, digest), name)
    return data or None


def are_kept(client: Client, digest: str) -> bool:
    return bool(client.redis.exists(_key(client, digest)))


def update(
    client: Client,
    pipeline: Pipeline,
    added: Mapping[str, "Model"],
    kept: Iterable[str],
    known: Iterable[str],
) -> None:
    """Store the `added` models, and delete those `known` that are not `kept`. All go by digest."""
    hashes: dict[str, Any] = {}
    for digest, model in added.items():
        shared = model.encoder.files if model.encoder else {}
        hashes[digest] = {name: data for name, data in model.files().items() if name not in shared}
        if shared:
            hashes[digest][_ENCODER] = encoder = digest_of(shared)
            hashes[encoder] = shared
    for digest in {*hashes} | (_with_encoders(client, known) - _with_encoders(client, kept)):
        pipeline.delete(_key(client, digest))
    for digest, files in hashes.items():
        pipeline.hset(_key(client, digest), mapping=files)


def _with_encoders(client: Client, digests: Iterable[str]) -> set[str]:
    models = set(digests)
    return models | {shared.decode() for m in models if (shared := read_one(client, m, _ENCODER))}


def _key(client: Client, digest: str) -> str:
    return f"{client.keys.model}:{digest}"
