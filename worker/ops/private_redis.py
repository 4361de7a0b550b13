"""Starts and stops the Redis server that `run` uses when the operator names none."""

import fcntl
import logging
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import redis

from bankwire import BankwireError, Client, private_socket, private_url

_STOP_SECONDS = 60
_FULL_DISK_BYTES = 1_000_000
_MAX_LOG_BYTES = 1_000_000

_log = logging.getLogger("bankwire")


class PrivateRedis:
    """A server that only its owner can reach, and that syncs each write before it answers."""

    def __init__(self, data_dir: Path) -> None:
        self.folder = data_dir.resolve() / "redis"
        self.socket = private_socket(data_dir)
        self.url = private_url(data_dir)
        self._log_file = self.folder / "redis.log"
        self._client = Client(self.url)
        self._process: subprocess.Popen[bytes] | None = None

    def ensure_running(self) -> None:
        """Start the server, unless one has these files open: then use that one."""
        self._shorten_log()
        if self._process and self._process.poll() is None:
            return
        if self._process:
            _log.warning(
                "The private Redis stopped, and is being restarted. %s", self._why_it_stopped()
            )
        self._process, earlier = None, self._log_file.stat().st_size
        while not self._answers():
            if self._process is None:
                self._start()
            elif self._process.poll() is not None:
                self._process = None
                raise BankwireError(f"the private Redis did not start. {self._why_it_stopped()}")
            time.sleep(0.02)
        if b"short read while loading" in self._log_file.read_bytes()[earlier:]:
            _log.warning("The private Redis found its data cut short: see %s", self._log_file)

    def stop(self) -> None:
        with suppress(redis.RedisError):
            self._client.redis.shutdown()
        self._client.close()
        if self._process:
            self._process.terminate()
            self._process.wait(_STOP_SECONDS)

    def _answers(self) -> bool:
        try:
            return bool(self._client.redis.ping())
        except (redis.ConnectionError, redis.TimeoutError):
            return False

    def _start(self) -> None:
        with (self.folder / "server.lock").open("w") as lock:
            if not _try_lock(lock):
                return
            options = {
                "port": "0",
                "unixsocket": str(self.socket),
                "unixsocketperm": "700",
                "appendonly": "yes",
                "appendfsync": "always",
                "save": "",
                "rdbcompression": "no",  # or rewriting its file would take a core from tagging
                "maxmemory-policy": "noeviction",
                "loglevel": "warning",
            }
            flags = [part for name, value in options.items() for part in (f"--{name}", value)]
            with self._log_file.open("a") as log:
                # The server inherits the lock, so it holds even if this process is killed. Its own
                # session keeps Ctrl-C from it until the workers have drained.
                self._process = subprocess.Popen(
                    [_find_server(), *flags],
                    cwd=self.folder,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    pass_fds=[lock.fileno()],
                    start_new_session=True,
                    umask=0o077,
                )

    def _shorten_log(self) -> None:
        """Keep the newer half of a long log. The server goes on appending to the same file."""
        if not self._log_file.exists():
            self._log_file.touch(0o600)
        elif self._log_file.stat().st_size > _MAX_LOG_BYTES:
            self._log_file.write_bytes(self._log_file.read_bytes()[-_MAX_LOG_BYTES // 2 :])

    def _why_it_stopped(self) -> str:
        # A server on a full disk can't write down why it stopped.
        if shutil.disk_usage(self.folder).free < _FULL_DISK_BYTES:
            return f"The disk that holds {self.folder} is full"
        lines = self._log_file.read_text(errors="replace").splitlines()
        last = next((line for line in reversed(lines) if "WARNING" not in line), "")
        return f"{self._log_file} ends: {last.partition(' # ')[2] or last}"


@contextmanager
def private_redis(data_dir: Path) -> Iterator[PrivateRedis]:
    """Run the server of a data folder. It stops when the last process that uses it leaves."""
    server = PrivateRedis(data_dir)
    server.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (server.folder / "users.lock").open("w") as users:
        fcntl.flock(users, fcntl.LOCK_SH)
        try:
            server.ensure_running()
            yield server
        finally:
            if _try_lock(users):
                server.stop()


def _try_lock(lock: IO[str]) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _find_server() -> str:
    # scripts/setup puts micromamba's server inside the environment.
    for name in ("redis-server", "valkey-server", f"{sys.prefix}/redis/bin/redis-server"):
        if path := shutil.which(name):
            return path
    raise BankwireError(
        "no redis-server or valkey-server on PATH: install one (`sudo apt-get install "
        "redis-server`, `brew install redis`), or name yours with --redis-url"
    )
