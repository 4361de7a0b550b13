"""The scripts that make a worker's writes atomic."""

from pathlib import Path

from redis import Redis
from redis.commands.core import Script

_FOLDER = Path(__file__).parent


def load_script(server: Redis, name: str) -> Script:
    parts = (_FOLDER / f"{part}.lua" for part in ("preflight", name))
    return server.register_script(b"".join(path.read_bytes() for path in parts))
