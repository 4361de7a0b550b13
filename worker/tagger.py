"""The worker's main loop: entries in, events and dead letters out."""

import gc
import logging
from collections.abc import Sequence

import redis

from bankwire import Article, Client, InvalidMessageError
from models.matching.stories import StoryIndex
from worker import meters
from worker.entries import DeadLetter, Entry, decode, warn_of
from worker.events import EventMaker
from worker.heartbeat import Heartbeat
from worker.inbox import Batch, Inbox
from worker.learning import Learning
from worker.publisher import Publisher, Tagged
from worker.second_opinions import SecondOpinions
from worker.settings import Settings
from worker.stories import Stories

_log = logging.getLogger("bankwire.worker")


class Tagger:
    def __init__(self, client: Client, settings: Settings) -> None:
        self._events = EventMaker(settings)
        self._stories = Stories(client, StoryIndex(self._events.sketcher.lexicon.choices))
        self.inbox = Inbox(client, settings.reclaim_seconds)
        self.learning = Learning(client, settings.model, settings.lenders)
        self._publisher = Publisher(client, self._stories, settings.retention)
        self._heartbeat = Heartbeat(client, self.inbox.consumer)
        self._second_opinions = SecondOpinions(settings.fast)
        self._unfinished: Batch | None = None
        # Or each full collection, every few batches, would walk all of Numba's objects.
        gc.freeze()

    def prepare(self) -> None:
        self.inbox.open()
        self.learning.resume()
        self._stories.catch_up()

    def step(self) -> None:
        """Tag one batch, with every label that was logged before it arrived."""
        # A batch that Redis refused is retried from memory: a redelivery would count against it.
        if self._unfinished is None:
            self._unfinished, changes = self.inbox.take(then=self.learning.ask_for_changes)
            self.learning.apply(*changes)
        self.finish(self._unfinished)
        self._unfinished = None
        self._heartbeat.beat(self.learning.current)

    def close(self) -> None:
        self._heartbeat.leave()

    def finish(self, batch: Batch) -> None:
        fast = not self._second_opinions.allowed(len(batch.entries))
        entry_ids = [entry[0] for entry in batch.entries] + [each.entry_id for each in batch.dead]
        if not entry_ids:
            self._events.notice_edits()
            self._stories.catch_up()
            return
        tagged, dead = self._tag(batch.entries, fast)
        dead += batch.dead
        self._publisher.finish(entry_ids, tagged, dead)
        meters.count_batch(entry_ids)
        warn_of(dead)

    def _tag(self, entries: Sequence[Entry], fast: bool) -> tuple[Tagged, list[DeadLetter]]:
        articles, dead = [], []
        try:
            for entry_id, fields in entries:
                try:
                    articles.append(Article.from_fields(decode(fields)))
                except InvalidMessageError as error:
                    dead.append(DeadLetter.of(entry_id, fields, str(error)))
            return self._events.tag(articles, self.learning.current, fast=fast), dead
        except redis.RedisError:
            raise
        except Exception as error:
            # A fault that one entry sets off must not stop the rest.
            if len(entries) == 1:
                _log.exception("Tagging failed on one entry")
                return Tagged.joined(), [DeadLetter.of(*entries[0], f"tagging failed: {error!r}")]
            results = [self._tag([entry], fast) for entry in entries]
            return (
                Tagged.joined(*(tagged for tagged, _ in results)),
                [letter for _, letters in results for letter in letters],
            )
