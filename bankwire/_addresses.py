"""Where a private Redis is, and how to show any Redis's address."""

import os
import stat
from hashlib import blake2b
from pathlib import Path
from urllib.parse import quote

from bankwire._errors import BankwireError

_MAX_SOCKET_PATH_BYTES = 100


def default_data_dir() -> Path:
    from platformdirs import user_data_path

    return Path(os.environ.get("BANKWIRE_DATA_DIR") or user_data_path("bankwire"))


def private_socket(data_dir: Path) -> Path:
    """Where the private server of a data folder listens."""
    socket = data_dir.expanduser().resolve() / "redis" / "redis.sock"
    if len(bytes(socket)) <= _MAX_SOCKET_PATH_BYTES:
        return socket
    # Not TMPDIR, which is long on macOS and differs between a service and a shell.
    folder = Path(f"/tmp/bankwire-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if found.st_uid != os.getuid() or found.st_mode != stat.S_IFDIR | 0o700:
        raise BankwireError(f"{folder} must be a folder that only you can use")
    return folder / f"{blake2b(bytes(socket), digest_size=8).hexdigest()}.sock"


def private_url(data_dir: Path) -> str:
    return f"unix://{quote(str(private_socket(data_dir)))}"


def without_secrets(url: str) -> str:
    """A Redis URL that is safe to print: no user, password or options."""
    scheme, separator, rest = url.partition("://")
    if not separator:
        scheme, rest = "", url
    if "password=" in rest:
        rest = rest.partition("password=")[0]
    return scheme + separator + rest.rpartition("@")[2].partition("?")[0]
