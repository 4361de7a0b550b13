"""A searchable copy of the tagged stream and the label log, in a temporary SQLite database.

Each page of entries goes in as one JSON value, so SQLite does the work without holding the GIL.
"""

import logging
import sqlite3
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from bankwire import Client, Event
from worker.store import RedisError
from worker.store.backlog import read_backlog
from worker.store.entries import Entry, milliseconds_of, read_batch, scan
from worker.store.label_log import decode_entries, histories, read_histories

MAX_ARTICLES = 1_500_000
SLOT_SECONDS = 600
_SUMMARY_CHARACTERS = 1_000
_PAGE = 500
_IDLE_SECONDS = 2
_BUSY_BACKLOG = 5_000
_BUSY_PAUSE = 20  # times as long as a step took

_log = logging.getLogger("bankwire.desk")
_decode = msgspec.json.Decoder(Event).decode


def _rows(width: int) -> str:
    columns = ", ".join(f"json_extract(value, '$[{column}]')" for column in range(width))
    return f"SELECT {columns} FROM json_each(?) WHERE true"


_ADD_ARTICLES = f"""
INSERT INTO articles (id, entry, entry_ms, label, story, kind, source, banks, slot) {_rows(9)}
ON CONFLICT (id) DO UPDATE
SET entry = excluded.entry, entry_ms = excluded.entry_ms, label = excluded.label,
    kind = excluded.kind, banks = excluded.banks"""
_ADD_WORDS = """
INSERT OR REPLACE INTO words (rowid, text)
SELECT seq, value FROM json_each(?) CROSS JOIN articles ON articles.id = key"""
_TRIM = "DELETE FROM articles WHERE entry_ms < ? OR seq <= (SELECT max(seq) FROM articles) - ?"
_ADD_LABELS = f"INSERT OR REPLACE INTO labels {_rows(9)}"
_KNOWN_IDS = "SELECT DISTINCT id FROM labels WHERE id IN (SELECT value FROM json_each(?))"


class Index:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.executescript(Path(__file__).with_name("schema.sql").read_text())
        self._db_lock, self._step_lock = threading.Lock(), threading.Lock()
        self._last: dict[str, Entry] = {}
        self.is_behind = False

    def query(self, sql: str, *values: object) -> list[Any]:
        with self._db_lock:
            return self._db.execute(sql, values).fetchall()

    def follow(self, stop: threading.Event) -> None:
        """Index new entries until stopped. Faults are only logged, so that tagging goes on."""
        trouble = ""
        while not stop.is_set():
            pause: float = _IDLE_SECONDS
            try:
                started = time.monotonic()
                if self.step():
                    # Tagging comes first: during a backfill, indexing gets a small share.
                    is_busy = read_backlog(self._client).waiting > _BUSY_BACKLOG
                    pause = min(pause, (time.monotonic() - started) * _BUSY_PAUSE * is_busy)
            except (RedisError, sqlite3.Error, msgspec.DecodeError) as error:
                if repr(error) != trouble:
                    _log.warning("The desk's index is waiting: %s", error)
                trouble = repr(error)
            stop.wait(pause)

    def refresh(self) -> None:
        """Index the newest entries now, so that labelers see their own changes."""
        if not self.is_behind:
            self.step()

    def step(self) -> bool:
        """Read one page of each stream. True if more is waiting."""
        keys = self._client.keys
        streams = {"articles": keys.tagged, "labels": keys.labels}
        with self._step_lock:
            pages, has_more = {}, False
            for table, stream in streams.items():
                start = self._last[table][0] if table in self._last else "-"
                pages[table], is_full = read_batch(self._client, stream, start, _PAGE + 1)
                has_more |= is_full
            oldest = next(scan(self._client, keys.tagged, page=1), None)
            lost = [table for table, page in pages.items() if self._was_lost(table, page)]
            with self._db_lock, self._db:
                for table, add in (("articles", self._add_events), ("labels", self._add_labels)):
                    if table in lost:
                        self._db.execute(f"DELETE FROM {table}")
                    else:
                        add([entry for entry in pages[table] if entry != self._last.get(table)])
                if oldest:
                    self._db.execute(_TRIM, (milliseconds_of(oldest[0]), MAX_ARTICLES))
            self._last = {
                table: page[-1] for table, page in pages.items() if page and table not in lost
            }
            self.is_behind = bool(lost) or has_more
            return self.is_behind

    def _was_lost(self, table: str, page: Sequence[Entry]) -> bool:
        """Whether Redis was emptied or restored. If not, a page starts with the last entry read."""
        last = self._last.get(table)
        return last is not None and page[:1] != [last]

    def _add_events(self, entries: Sequence[Entry]) -> None:
        rows, texts = [], {}
        for entry_id, fields in entries:
            try:
                event = _decode(fields.get(b"data", b""))
            except ValueError:
                continue
            slot = int((event.published or event.tagged_at).timestamp()) // SLOT_SECONDS
            place = (event.id, entry_id.decode(), milliseconds_of(entry_id))
            facets = (event.label, event.story, event.kind, event.source, event.banks)
            rows.append((*place, *facets, slot))
            text = f"{event.title} {event.summary[:_SUMMARY_CHARACTERS]}"
            texts[event.id] = text.replace("\0", " ")
        if rows:
            self._db.execute(_ADD_ARTICLES, (as_json(rows),))
            self._db.execute(_ADD_WORDS, (as_json(texts),))

    def _add_labels(self, entries: Sequence[Entry]) -> None:
        by_id = {each.entries[0].article.id: each for each in histories(decode_entries(entries))}
        earlier = [row[0] for row in self._db.execute(_KNOWN_IDS, (as_json(list(by_id)),))]
        by_id |= read_histories(self._client, earlier)
        rows = [
            (
                *(entry.number, entry.article.id, entry.labeler, entry.label),
                (tagged := entry.tagged) and tagged.label,
                ((offer := entry.offer) and offer.frozen_label) or None,
                entry not in history.standing,
                history.is_disputed,
                [entry] == [each for each in history.standing if each.label][-1:],
            )
            for history in by_id.values()
            for entry in history.entries
            if entry.action == "label"
        ]
        self._db.execute(_ADD_LABELS, (as_json(rows),))


def as_json(value: object) -> str:
    return msgspec.json.encode(value).decode()
