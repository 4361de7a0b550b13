"""Labels, skips and undos from the pages, and the receipt for each."""

from collections import OrderedDict
from concurrent.futures import Future, wait
from dataclasses import dataclass
from threading import Lock
from typing import Literal, NamedTuple
from urllib.parse import unquote

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from bankwire import Article, Feedback, InvalidMessageError
from worker.desk.context import Desk
from worker.desk.mirror import Opinion
from worker.desk.review import article_of, next_card
from worker.label_log import last_number, read_history
from worker.receipts import refusals
from worker.settlement import find_class

_KEPT_RECEIPTS = 200
_MODEL_WAIT_SECONDS = 5
_MAX_WORDS = 5
_FAINT = 0.02


class Change(NamedTuple):
    """The model's opinion of an article just before some feedback, and after it."""

    before: Opinion
    after: Opinion

    def moved_words(self, direction: int) -> list[tuple[str, float]]:
        """The words whose pull toward the label rose most, or with direction -1, fell most."""
        old = {each.word: each.weight for each in self.before.words}
        moves = [(each.word, each.weight - old.get(each.word, 0)) for each in self.after.words]
        moves.sort(key=lambda move: -direction * move[1])
        return [move for move in moves[:_MAX_WORDS] if direction * move[1] >= _FAINT]


@dataclass
class Receipt:
    entry_id: str
    feedback: Feedback
    article: Article
    label: str
    """The class given, or the one withdrawn."""
    number: int
    """The log's last entry when the feedback was sent, and its own once it is applied."""
    before: Future[Opinion | None] | None
    state: Literal["saved", "waiting", "refused", "applied"] = "saved"
    refusal: str = ""
    announced: bool = False
    change: Change | None = None

    @property
    def is_pending(self) -> bool:
        is_learning = self.state == "applied" and self.before is not None
        return self.feedback.action != "skip" and (
            self.state in ("saved", "waiting") or is_learning
        )


class Receipts:
    def __init__(self) -> None:
        self._recent: OrderedDict[str, Receipt] = OrderedDict()
        self._lock = Lock()

    def post(self, desk: Desk, request: Request) -> Response:
        """Answers once Redis has the feedback. What came of it is fetched afterwards."""
        form, labeler = request.state.form, desk.labeler(request)
        if not labeler:
            raise HTTPException(400, "Not saved: the desk doesn't know your name.")
        article_id, is_review = unquote(form.get("id", "")), form.get("view") == "review"
        seat = desk.seat(request)
        if form.get("action") == "back":
            if not seat.take_back(article_id):
                raise HTTPException(409, "That item is no longer free to review.")
            return desk.part(request, "card.html", **next_card(desk, request))

        receipt = self._send(desk, article_id, labeler, form)
        if not is_review:
            return desk.part(request, "receipt.html", receipt=receipt)
        if receipt.feedback.action == "undo":
            _settle(desk, receipt)
            seat.take_back(article_id)
        else:
            seat.move_on(article_id)
        return desk.part(request, "answer.html", receipt=receipt, **next_card(desk, request))

    def get(self, desk: Desk, request: Request) -> Response:
        receipt = self._recent.get(request.query_params.get("entry", ""))
        if receipt is None:
            raise HTTPException(404, "That receipt is no longer kept.")
        _settle(desk, receipt)
        if receipt.state == "applied":
            _compare(desk, receipt)
        return desk.part(request, "receipt.html", receipt=receipt)

    def _send(self, desk: Desk, article_id: str, labeler: str, form: dict[str, str]) -> Receipt:
        client, action = desk.client, form.get("action", "label")
        if action not in ("label", "skip", "undo"):
            raise HTTPException(400, "Not saved: the action must be label, skip or undo.")
        is_settled = not client.redis.xlen(client.keys.feedback)
        event, history = client.event(article_id), read_history(client, article_id)
        if not (event or history.entries):
            raise HTTPException(404, "Not saved: that article is no longer kept.")
        article = article_of(client, event) if event else history.entries[-1].article
        try:
            label = "" if action == "skip" else find_class(form.get("label", ""), desk.classes())
            # A form that is sent twice counts once.
            key = f"{form['nonce']}:{action}:{label}"[:500] if "nonce" in form else ""
            feedback = Feedback(article_id, label, labeler, action, key)  # type: ignore[arg-type]
        except InvalidMessageError as error:
            raise HTTPException(400, f"Not saved: {error}.") from error
        theirs = [entry.label for entry in history.standing if entry.labeler == labeler]
        if action == "undo" and is_settled and theirs[-1:] != [label]:
            raise HTTPException(409, f"Nothing undone: {label} is not your latest label on it.")

        number = last_number(client)
        before = desk.mirror.opinion_at(number, article, label) if label else None
        receipt = Receipt(client.send(feedback), feedback, article, label, number, before)
        with self._lock:
            self._recent[receipt.entry_id] = receipt
            if len(self._recent) > _KEPT_RECEIPTS:
                self._recent.popitem(last=False)
        return receipt


def _settle(desk: Desk, receipt: Receipt) -> None:
    if receipt.state not in ("saved", "waiting"):
        return
    reasons = refusals(desk.client, [receipt.entry_id])
    if reasons is None:
        receipt.state = "waiting"
    elif reasons:
        receipt.state, receipt.refusal = "refused", reasons[0]
    else:
        sent, revision = (receipt.feedback.labeler, receipt.feedback.action, receipt.label), 1
        # A label that only repeats the labeler's last one has no entry.
        for entry in read_history(desk.client, receipt.article.id).entries:
            if entry.number > receipt.number and (entry.labeler, entry.action, entry.label) == sent:
                receipt.number, receipt.announced = entry.number, entry.revision > revision
                break
            revision = entry.revision
        receipt.state = "applied"


def _compare(desk: Desk, receipt: Receipt) -> None:
    """Leaves the receipt pending while a long log is being replayed."""
    earlier = receipt.before
    if earlier is None or not wait([earlier], _MODEL_WAIT_SECONDS).done:
        return
    later = desk.mirror.opinion_at(receipt.number, receipt.article, receipt.label)
    if wait([later], _MODEL_WAIT_SECONDS).done:
        before, after = earlier.result(), later.result()
        if before and after and before.probabilities.keys() == after.probabilities.keys():
            receipt.change = Change(before, after)
        receipt.before = None
