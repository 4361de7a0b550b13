"""The desk's own copy of the live model, to explain items and to show what a label changed.

The live model is a function of the offline model and the label log, so this copy answers as the
workers do. It is loaded when a labeler first needs it, and follows the log on one thread.
"""

import logging
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TYPE_CHECKING, NamedTuple

from bankwire import Article, Client
from models.online.report import GuardReport
from models.text import Item
from worker.store.label_log import last_number
from worker.store.model_store import active_model, fetch

if TYPE_CHECKING:
    from models.explaining import Evidence
    from worker.labels.learning import Learned

_IDLE_SECONDS = 900
# Explaining takes time in the square of the length, and a key press waits for it.
_TITLE_CHARACTERS, _LEAD_CHARACTERS = 250, 450

_log = logging.getLogger("bankwire.desk")


class Opinion(NamedTuple):
    version: str
    probabilities: dict[str, float]
    words: "list[Evidence]"
    """What each word does for the class asked about, or else for the likeliest."""
    guard: GuardReport
    trained_on: frozenset[str]

    @property
    def label(self) -> str:
        return max(self.probabilities, key=self.probabilities.__getitem__)


class ModelCopy:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._thread = ThreadPoolExecutor(1, "model-copy")
        self._learned: Learned | None = None
        self._syncing: Future[bool] | None = None
        self._used_at = 0.0
        self._trouble = ""

    def sync(self, timeout: float) -> None:
        """Start to catch up with the log, and wait up to `timeout` seconds for that."""
        if self._syncing is None or self._syncing.done():
            until = last_number(self._client)
            self._syncing = self._thread.submit(lambda: bool(self._load_up_to(until)))
        elif self._learned:
            return
        wait([self._syncing], timeout)

    def opinion(self, article: Article) -> Opinion | None:
        """The loaded model's answer, which may be behind the log. None while it is loading."""
        return _opinion(self._learned, article)

    def opinion_at(self, number: int, article: Article, label: str) -> Future[Opinion | None]:
        """The model's answer with the log applied up to entry `number`. Calls finish in order."""
        return self._thread.submit(lambda: _opinion(self._load_up_to(number), article, label))

    def unload_if_idle(self) -> None:
        """Free the model's memory if no labeler has needed it for a while."""
        if time.monotonic() - self._used_at > _IDLE_SECONDS:
            self._learned = None

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)

    def _load_up_to(self, number: int) -> "Learned | None":
        self._used_at = time.monotonic()
        try:
            self._learned = self._caught_up(number)
        except Exception as error:
            # Labelling needs no model, so it goes on without the explanations.
            if repr(error) != self._trouble:
                _log.warning("The desk can't follow the model: %s", error)
            self._learned, self._trouble = None, repr(error)
        return self._learned

    def _caught_up(self, number: int) -> "Learned | None":
        from worker.labels.learning import Learned, read_for_learning

        client, learned = self._client, self._learned
        info = active_model(client)
        if info is None:
            return None
        if learned is None or learned.info != info:
            # A second copy of the encoder would cost the daemon 200 MB.
            model = fetch(client, info, fast=True)
        elif learned.follow(client, number):
            return learned
        else:
            model = learned.live.model
        rebuilt = Learned(info, model, read_for_learning(client, last=number))
        # The first call compiles or loads the kernels, which no key press should wait for.
        _opinion(rebuilt, Article("Warming up"))
        return rebuilt


def _opinion(learned: "Learned | None", article: Article, label: str = "") -> Opinion | None:
    if learned is None:
        return None
    from models.explaining import weigh

    live, learner = learned.live, learned.live.learners["label"]
    (prediction,), _ = live.predict([article])
    summary = article.summary[:_LEAD_CHARACTERS]
    body = "" if summary else article.body[:_LEAD_CHARACTERS]
    words = weigh(
        live.model,
        Item(article.title[:_TITLE_CHARACTERS], summary, body, article.url),
        "label",
        label if label in live.model.classes else prediction.label,
        lambda features: learner.frozen.scores(features) + learner.correction(features),
    )
    return Opinion(
        learned.version, prediction.probabilities, words, learner.report(), live.model.learned
    )
