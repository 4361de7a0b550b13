"""Keeps a model equal to the active offline model plus what the label log teaches."""

import logging
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path

from msgspec import Raw

from bankwire import BankwireError, Client
from models.errors import ModelError
from models.model import Model
from models.online.learner import Lesson
from models.online.live import LiveModel
from models.questions import Question, answers_of
from models.text import Item
from worker.store import label_log, model_history, model_store
from worker.store.label_log import LogEntry, read_log
from worker.store.model_store import ModelInfo

_LABELS_PER_STEP = 1_000
_BODY_CHARACTERS = 10_000  # far more than the words that become features
_NULL = Raw("null")
# A rebuild from a short log is done by then, and so takes effect before the next batch.
_REBUILD_WAIT_SECONDS = 0.1

_log = logging.getLogger("bankwire.worker")


def read_for_learning(client: Client, first: int = 0, last: int | None = None) -> list[LogEntry]:
    """Log entries with only what learning reads, so that long articles don't fill memory."""
    entries = []
    for entry in read_log(client, first, last):
        entry.article.body = entry.article.body[:_BODY_CHARACTERS]
        entry.tagged_json = entry.offer_json = _NULL
        entries.append(entry)
    return entries


class Learned:
    """An offline model that has learned from the log, up to entry number `applied`."""

    def __init__(self, info: ModelInfo, model: Model, log: Sequence[LogEntry]) -> None:
        self.info = info
        self.live = LiveModel(model)
        self._last = list(log[-1:])
        lessons = [(q, entry) for q in model.choices for entry in label_log.lessons(log, q)]
        self._answers = {(q, entry.article.id): entry.answer(q) for q, entry in lessons}
        self._learn(lessons)

    @property
    def applied(self) -> int:
        return sum(entry.number for entry in self._last)

    @property
    def version(self) -> str:
        return f"{self.info.name}+{self.applied}"

    def follow(self, client: Client, until: int) -> bool:
        """Learn the log up to entry `until`. False if the past changed, which takes a rebuild."""
        entries = read_for_learning(client, self.applied, max(until, self.applied))
        # After a restore or a failover, the same numbers may belong to other labels.
        is_following = entries[: len(self._last)] == self._last
        lessons = []
        for entry in entries[len(self._last) :] if is_following else ():
            given = {(q, entry.article.id): answer for q, answer in answers_of(entry).items()}
            if entry.action == "undo" or any(
                self._answers.get(k, a) != a for k, a in given.items()
            ):
                is_following = False
                break
            lessons += [(key[0], entry) for key in given if key not in self._answers]
            self._answers |= given
            self._last = [entry]
        self._learn(lessons)
        return is_following

    def _learn(self, lessons: Iterable[tuple[Question, LogEntry]]) -> None:
        learned = self.live.model.learned
        self.live.learn(
            [
                Lesson(e.article.id, e.article, e.answer(question), e.labeler, question, e.opinion)
                for question, e in lessons
                if not learned or e.key(question) not in learned
            ]
        )


class Learning:
    """A worker's model. Rebuilds run in the background, while the one in hand goes on tagging."""

    def __init__(
        self, client: Client, folder: Path | None, lenders: Path | None, *, fast: bool
    ) -> None:
        self._client, self._fast = client, fast
        self._builder = ThreadPoolExecutor(1, "rebuild")
        self._rebuild: Future[Learned] | None = None
        self._unusable: ModelInfo | None = None
        self._has_resumed = False
        info, model = self._starting_model(folder, lenders)
        if model.lenders_lacking(lenders):
            # With no folder, that command would put the packaged model in place of their own.
            named = folder or ("" if info.name.startswith("default-") else "ITS_FOLDER")
            _log.warning(
                "The lenders in %s are named in events, but the model %s doesn't know them all. "
                "For them to count toward the class, run `bankwire model activate%s --lenders %s`",
                *(lenders, info.name, f" {named}" if named else "", lenders),
            )
        loading = self._builder.submit(self._load_encoder, model)
        log = read_for_learning(client)
        label_log.note_withdrawn(client, log)
        self.current = Learned(info, model, log)
        loading.result()

    def resume(self) -> None:
        """Rebuild after an outage, when Redis may have been emptied, restored or replaced."""
        if self._has_resumed:
            model = self.current.live.model
            self._start_rebuild(model_history.activate(self._client, model, how="installed"))
        self._has_resumed = True

    def keep_up(self, active: ModelInfo | None, last_label: int) -> None:
        """Move toward this active model, and a log that ends at this entry."""
        current = self.current
        if self._rebuild is None:
            until = min(last_label, current.applied + _LABELS_PER_STEP)
            if active is None:
                self.resume()
            elif active not in (current.info, self._unusable):
                self._start_rebuild(active)
            elif last_label != current.applied and not current.follow(self._client, until):
                self._start_rebuild(current.info)
        if self._rebuild and self._rebuild.done():
            finished, self._rebuild = self._rebuild, None
            self.current = finished.result()

    def _starting_model(self, folder: Path | None, lenders: Path | None) -> tuple[ModelInfo, Model]:
        active, own = model_store.active_model(self._client), None
        if folder or not active:
            own = Model.load(folder, lenders)
            active = model_history.activate(self._client, own, how="installed")
            if active == model_store.describe(own):
                return active, own
        model = model_store.fetch(self._client, active)
        if folder and own and not own.is_trained_as(model):
            raise BankwireError(
                f"the model in {folder} is not the active one, {active.name}: leave out "
                f"--model, or roll it out with `bankwire model activate {folder}`"
            )
        return active, model

    def _load_encoder(self, model: Model) -> None:
        if model.encoder and not self._fast:
            model.encoder.score(Item("Loads it now, so that no news waits for that"))

    def _start_rebuild(self, info: ModelInfo) -> None:
        if self._rebuild:
            self._rebuild.cancel()
        self._rebuild = self._builder.submit(self._rebuilt, info)
        wait([self._rebuild], _REBUILD_WAIT_SECONDS)

    def _rebuilt(self, info: ModelInfo) -> Learned:
        model = self.current.live.model
        if info != self.current.info:
            try:
                self._load_encoder(fetched := model_store.fetch(self._client, info))
                model = fetched
                _log.info("Switching to the model %s", info.name)
            except ModelError as error:
                _log.error("Staying with %s: %s", self.current.info.name, error)
                info, self._unusable = self.current.info, info
        return Learned(info, model, read_for_learning(self._client))
