"""The worker's main loop: take a batch of entries, score it, and publish it."""

import gc
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor

from bankwire import Client
from models.stories.index import StoryIndex
from models.text import Item
from worker.labels.learning import Learning
from worker.settings import Settings
from worker.store.heartbeat import Heartbeat
from worker.store.inbox import BATCH, Batch, Inbox
from worker.tagging import metrics
from worker.tagging.publisher import Prepared, Publisher
from worker.tagging.scoring import Scorer
from worker.tagging.stories import Stories

_STEP_SECONDS = 2  # a step through a backlog ends by then, to beat or to stop
_ENCODER_BATCH = 32  # live news may wait behind three batches, and the encoder is slow


class Tagger:
    def __init__(self, client: Client, settings: Settings) -> None:
        gc.set_threshold(100 * BATCH)  # a batch's lists are freed with it, with no collection
        self.learning = Learning(client, settings.model, settings.lenders, fast=settings.fast)
        self.learning.current.live.predict([Item()], fast=True)  # compile before any news waits
        self._scorer = Scorer(settings)
        index = StoryIndex(self._scorer.sketcher.lexicon.choices)
        self._stories = Stories(client, index, self._scorer.sketch_events)
        self._inbox = Inbox(client, settings.reclaim_seconds)
        self._publisher = Publisher(client, self._stories, settings.retention)
        self._heartbeat = Heartbeat(client, self._inbox.consumer)
        self._fast, self._live = settings.fast, client.keys.articles
        # Batches that Redis refuses are retried from here: a redelivery would count against them.
        self._in_hand: deque[Batch] = deque()
        gc.freeze()  # or each full collection would walk all of Numba's objects

    def open(self) -> None:
        """Get ready to step: at the start, and again after any error."""
        self._inbox.open()
        self.learning.resume()
        self._stories.catch_up()
        self._beat()

    def step(self) -> None:
        """Finish a batch, and in a backlog go on to the next ones.

        Three are then in hand: Redis publishes the first and reads the third, while Python
        prepares the second.
        """
        deadline = time.monotonic() + _STEP_SECONDS
        prepared: Prepared | None = None
        if not self._in_hand:
            self.take()
        with ThreadPoolExecutor(1, "take") as thread:
            while self._in_hand:
                goes_on = self._inbox.is_behind and time.monotonic() < deadline
                if goes_on and len(self._in_hand) == 1:
                    self.take()
                # Not in the first round, so that a Redis that refuses writes leaves two in hand.
                takes_third = prepared and goes_on and self._inbox.is_behind
                batch, *rest = self._in_hand
                with self._publisher.publishing(prepared or self._prepare(batch)):
                    taking = thread.submit(self.take) if takes_third else None
                    prepared = self._prepare(rest[0]) if rest else None
                metrics.count_batch(self._in_hand.popleft(), is_live=batch.stream == self._live)
                if taking:
                    taking.result()
        self._beat()

    def take(self) -> Batch:
        is_slow = self.learning.current.live.model.encoder and not self._fast
        self._in_hand.append(batch := self._inbox.take(_ENCODER_BATCH if is_slow else BATCH))
        return batch

    def close(self) -> None:
        self._heartbeat.leave()

    def _beat(self) -> None:
        self._heartbeat.beat(self.learning.current.version, self.learning.current.live.reports())

    def _prepare(self, batch: Batch) -> Prepared:
        # So that a batch is tagged with every label that was logged before it arrived.
        self.learning.keep_up(batch.model, batch.last_label)
        scored, refused = self._scorer.score(batch, self.learning.current)
        self._inbox.set_aside(batch.stream, refused)
        return self._publisher.prepare(scored)
