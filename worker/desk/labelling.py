"""Sends the pages' labels, skips and undos to Redis, and keeps a receipt for each."""

from collections import OrderedDict
from threading import Lock
from urllib.parse import unquote

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from bankwire import Client, Feedback, InvalidMessageError
from worker.desk.context import Desk
from worker.desk.receipt import Receipt, add_change, add_outcome
from worker.desk.review import next_card
from worker.store.feedback import first_waiting
from worker.store.label_log import last_number, read_history
from worker.store.model_store import find_class
from worker.store.records import Records

_KEPT_RECEIPTS = 200


class Receipts:
    def __init__(self) -> None:
        self._recent: OrderedDict[str, Receipt] = OrderedDict()
        self._lock = Lock()

    def post(self, desk: Desk, request: Request) -> Response:
        """Send a form's feedback, and answer once Redis has it. `get` tells the outcome later."""
        form, labeler = request.state.form, desk.labeler(request)
        if not labeler:
            raise HTTPException(400, "Not saved: the desk doesn't know your name.")
        article_id, is_review = unquote(form.get("id", "")), form.get("view") == "review"
        lease = desk.lease(request)
        if form.get("action") == "back":
            if not lease.take_back(article_id):
                raise HTTPException(409, "That item is no longer free to review.")
            return desk.part(request, "card.html", **next_card(desk, request))

        receipt = self._send(desk, article_id, labeler, form)
        if not is_review:
            return desk.part(request, "receipt.html", receipt=receipt)
        if is_undo := receipt.feedback.action == "undo":
            add_outcome(desk, receipt)
            lease.take_back(article_id)
        card = next_card(desk, request, moves_on=not is_undo)
        return desk.part(request, "answer.html", receipt=receipt, **card)

    def get(self, desk: Desk, request: Request) -> Response:
        receipt = self._recent.get(request.query_params.get("entry", ""))
        if receipt is None:
            raise HTTPException(404, "That receipt is no longer kept.")
        add_outcome(desk, receipt)
        if receipt.state == "applied":
            add_change(desk, receipt)
        return desk.part(request, "receipt.html", receipt=receipt)

    def _send(self, desk: Desk, article_id: str, labeler: str, form: dict[str, str]) -> Receipt:
        client, action = desk.client, form.get("action", "label")
        if action not in ("label", "skip", "undo"):
            raise HTTPException(400, "Not saved: the action must be label, skip or undo.")
        records = Records(client)
        if not (article := records.article(article_id)):
            raise HTTPException(404, "Not saved: that article is no longer kept.")
        label = "" if action == "skip" else form.get("label", "")
        latest = records[article_id].history.latest.get(labeler) if action == "undo" else None
        try:
            # An undo may be of a class that the model no longer has, or of only a topic or risk.
            if action != "skip" and not (latest and latest.label == label):
                label = find_class(label, desk.classes())
            # A form that is sent twice counts once.
            key = f"{form['nonce']}:{action}:{label}"[:500] if "nonce" in form else ""
            feedback = Feedback(article_id, label, labeler, action, key)  # type: ignore[arg-type]
        except InvalidMessageError as error:
            raise HTTPException(400, f"Not saved: {error}.") from error
        if action == "undo":
            _check_undo(client, feedback)

        number = last_number(client)
        before = desk.model.opinion_at(number, article, label) if label else None
        receipt = Receipt(client.send(feedback), feedback, article, label, number, before)
        with self._lock:
            self._recent[receipt.entry_id] = receipt
            if len(self._recent) > _KEPT_RECEIPTS:
                self._recent.popitem(last=False)
        return receipt


def _check_undo(client: Client, undo: Feedback) -> None:
    """Refuse an undo from an old page, which shows another label than the labeler's latest."""
    if not first_waiting(client):
        latest = read_history(client, undo.id).latest.get(undo.labeler)
        if latest is None or latest.label != undo.label:
            raise HTTPException(
                409, f"Nothing undone: {undo.label} is not your latest label on it."
            )
