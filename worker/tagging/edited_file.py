"""A file that the operator may edit while the daemon runs."""

import logging
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Generic, TypeVar

from models.errors import ModelError

Content = TypeVar("Content")

# A small file is read by then, so its edit applies to the very next batch.
_WAIT_SECONDS = 0.1

_log = logging.getLogger("bankwire.worker")


class EditedFile(Generic[Content]):
    """A fault at the start is raised. After a faulty edit, the last good content stays."""

    def __init__(self, path: Path, read: Callable[[Path], Content]) -> None:
        self._path = path
        self._read = read
        self._stamp = self._current_stamp()
        self._content = read(path)
        self._reader = ThreadPoolExecutor(1, "reread")
        self._reading: Future[None] | None = None

    def current(self) -> Content:
        stamp = self._current_stamp()
        if stamp != self._stamp and (self._reading is None or self._reading.done()):
            self._stamp = stamp
            self._reading = self._reader.submit(self._read_again)
            wait([self._reading], _WAIT_SECONDS)
        return self._content

    def _read_again(self) -> None:
        try:
            content = self._read(self._path)
        except Exception as error:
            _log.error(
                "Keeping the last good version of %s. %s",
                *(self._path.name, error),
                exc_info=not isinstance(error, ModelError),
            )
        else:
            # An editor may have been halfway through saving. The next look reads the rest.
            if self._current_stamp() == self._stamp:
                self._content = content
                _log.info("Read the edits to %s", self._path)

    def _current_stamp(self) -> tuple[int, ...]:
        try:
            status = self._path.stat()
        except OSError:
            return ()
        return (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def latest_of(path: Path | None, read: Callable[[], Content]) -> Callable[[], Content]:
    """Read now, and give a function for the content. It is read again after each edit to `path`."""
    if path:
        return EditedFile(path, lambda _: read()).current
    content = read()
    return lambda: content
