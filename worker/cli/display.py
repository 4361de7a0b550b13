"""Prints the output of `run`: how to subscribe, banking headlines, and unreachable sources."""

import os
import shlex
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from shutil import which
from urllib.parse import unquote

import msgspec

from bankwire import Client, Event, default_data_dir, without_secrets
from scrapers.health import read_health
from scrapers.sources import Source
from worker.cli.headlines import print_headline
from worker.cli.logs import notices
from worker.labels.review import FOCUS
from worker.settings import Settings
from worker.store.entries import entries_after, newest_entries
from worker.store.model_store import active_model

_CHECK_SECONDS = 1
_MOST_AT_ONCE = 100


class Display:
    def __init__(self, client: Client, settings: Settings, sources: Sequence[Source]) -> None:
        self._client = client
        self._settings = settings
        self._untried = {source.name for source in sources}
        self._started = datetime.now(UTC).replace(microsecond=0)
        self._check_at = 0.0
        model = active_model(client)
        self._label = FOCUS if model is None or FOCUS in model.classes else None
        self._stream = client.keys.tagged_as(FOCUS) if self._label else client.keys.tagged
        self._position = self._newest()

    def greet(self, roles: Sequence[str]) -> None:
        settings = self._settings
        if settings.demo:
            notices.info(
                "This is the demo: every article is invented, and kept apart from live data. "
                "They all arrive within a minute, with alerts, and then a briefing."
            )
        url = without_secrets(self._client.url)
        is_socket = url.startswith("unix://")
        address = ["-s", unquote(url.removeprefix("unix://"))] if is_socket else ["-u", url]
        read = ["XREAD", "BLOCK", "0", "STREAMS", self._stream, "0"]
        notices.info(
            f"Running: {', '.join(roles)}. Ctrl-C stops. To subscribe, from another terminal:"
        )
        notices.info(f"  {shlex.join(self._tail_command())}")
        notices.info(f"  {shlex.join(['redis-cli', *address, *read])}")
        if url != self._client.url:
            notices.info("Add any user, password and options to the address in those.")

    def step(self) -> None:
        entries = entries_after(self._client, self._stream, self._position, _MOST_AT_ONCE)
        for entry_id, fields in entries:
            self._position = entry_id
            # A closed pipe or a full disk is no reason to stop tagging.
            with suppress(OSError):
                print_headline(msgspec.json.decode(fields[b"data"], type=Event))
        if len(entries) == _MOST_AT_ONCE:
            # No one could read a backfill's headlines, and printing them would slow it.
            notices.info("Too many headlines to show them all; `bankwire tail` has every one.")
            time.sleep(_CHECK_SECONDS)
            self._position = self._newest()
        if self._untried and time.monotonic() > self._check_at:
            self._check_at = time.monotonic() + _CHECK_SECONDS
            self._check_first_polls()

    def _newest(self) -> bytes:
        newest = newest_entries(self._client, self._stream, 1)
        return newest[0][0] if newest else b"0"

    def _check_first_polls(self) -> None:
        failing = {
            source.name: source.failing
            for source in read_health(self._client)
            if source.name in self._untried
            and source.checked_at
            and source.checked_at >= self._started
        }
        if not all(failing.values()):
            self._untried = set()
        elif failing.keys() == self._untried:
            self._untried = set()
            notices.warning(
                "No source can be reached; still trying. `bankwire doctor` says why, and "
                "`bankwire run --demo` shows invented news without a network."
            )

    def _tail_command(self) -> list[str]:
        settings = self._settings
        program = Path(sys.argv[0])
        command = [program.name if which(program.name) == str(program) else str(program), "tail"]
        if self._label:
            command += ["--label", self._label]
        if settings.demo:
            command.append("--demo")
        if settings.redis_url:
            command += ["--redis-url", without_secrets(settings.redis_url)]
        elif "BANKWIRE_DATA_DIR" in os.environ or settings.data_dir != default_data_dir():
            command += ["--data-dir", str(settings.data_dir)]
        if settings.prefix != "bankwire":
            command += ["--prefix", settings.prefix]
        return command
