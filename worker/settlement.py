"""What feedback means: log entries, events and changes to the review queue, as Redis commands."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

import msgspec
from msgspec.json import encode
from msgspec.structs import replace

from bankwire import Article, Client, Event, Feedback, InvalidMessageError, Offer
from worker import label_log
from worker.audit import Audit
from worker.label_log import History, LogEntry
from worker.review import SKIP_PENALTY

Command = tuple[str | bytes | float, ...]


class UnknownArticleError(InvalidMessageError):
    """The id has not been tagged, or not yet."""


def find_class(name: str, classes: Iterable[str]) -> str:
    """The class that `name` spells, in any letter case."""
    for label in classes:
        if _letters(label) == _letters(name):
            return label
    raise InvalidMessageError(f"unknown class {name[:60]!r}: use one of {', '.join(classes)}")


def _letters(name: str) -> str:
    return name.casefold().replace("_", "-").replace(" ", "-")


@dataclass
class _Case:
    """All that is known of one article."""

    article: Article
    tagged: Event | None
    offer: Offer | None
    history: History

    @property
    def revision(self) -> int:
        return self.history.entries[-1].revision if self.history.entries else 1

    @property
    def audit(self) -> Audit | None:
        truth, offer = self.history.label, self.offer
        if not (truth and self.tagged and offer and offer.reason == "audit"):
            return None
        live = self.tagged.label
        return Audit(self.article.id, offer.probability, offer.frozen_label, live, truth)


class Settlement:
    """Reads Redis but never writes: each piece of feedback adds to `commands`."""

    def __init__(self, client: Client, classes: tuple[str, ...], retention: timedelta) -> None:
        self.commands: list[Command] = []
        self._client = client
        self._keys = client.keys
        self._classes = classes
        self._seconds = int(retention.total_seconds())
        self._last_number = label_log.last_number(client)
        self._cases: dict[str, _Case] = {}
        self._receipts: set[str] = set()

    def apply(self, feedback: Feedback, at: datetime) -> None:
        """Raises before it adds any command, so refused feedback leaves no trace."""
        receipt = self._keys.named(f"receipt:{feedback.labeler}:{feedback.id}:{feedback.key}")
        if feedback.key and (receipt in self._receipts or self._client.redis.exists(receipt)):
            return
        if feedback.action == "skip":
            self._skip(self._case(feedback), feedback.labeler)
        elif feedback.action == "undo":
            self._undo(self._case(feedback), feedback.labeler, at)
        else:
            label = find_class(feedback.label, self._classes)
            self._label(self._case(feedback), label, feedback.labeler, at)
        if feedback.key:
            self._receipts.add(receipt)
            self.commands.append(("SET", receipt, "", "EX", self._seconds))

    def _label(self, case: _Case, label: str, labeler: str, at: datetime) -> None:
        theirs = [entry.label for entry in case.history.standing if entry.labeler == labeler]
        if not (theirs and theirs[-1] == label == case.history.label):
            self._record(case, label, labeler, at, undoes=None)
        article_id = case.article.id
        self.commands += [
            ("ZREM", self._keys.review, article_id),
            ("HDEL", self._keys.offers, article_id),
            ("DEL", self._keys.lease(article_id)),
        ]

    def _undo(self, case: _Case, labeler: str, at: datetime) -> None:
        theirs = [entry for entry in case.history.standing if entry.labeler == labeler]
        if not theirs:
            raise InvalidMessageError(f"{labeler!r} has no label on {case.article.id!r} to undo")
        self._record(case, theirs[-1].label, labeler, at, undoes=theirs[-1].number)
        self._offer_again(case)

    def _skip(self, case: _Case, labeler: str) -> None:
        if (offer := case.offer) and labeler not in offer.skipped_by:
            case.offer = replace(
                offer,
                priority=offer.priority - SKIP_PENALTY,
                skipped_by=(*offer.skipped_by, labeler),
            )
            self._offer_again(case)
        self.commands.append(("DEL", self._keys.lease(case.article.id)))

    def _offer_again(self, case: _Case) -> None:
        if case.offer and case.history.label is None:
            self.commands += [
                ("ZADD", self._keys.review, case.offer.priority, case.article.id),
                ("HSET", self._keys.offers, case.article.id, encode(case.offer)),
            ]

    def _record(
        self, case: _Case, label: str, labeler: str, at: datetime, undoes: int | None
    ) -> None:
        self._last_number += 1
        entry = LogEntry(
            number=self._last_number,
            action="undo" if undoes else "label",
            label=label,
            labeler=labeler,
            at=at,
            article=case.article,
            tagged=case.tagged,
            offer=case.offer,
            revision=case.revision,
            undoes=undoes,
        )
        before, old_audit = case.history.label, case.audit
        case.history.add(entry)
        if tagged := case.tagged:
            previous, after = before or tagged.label, case.history.label
            if (after or tagged.label) != previous:
                entry.revision += 1
                self._announce(tagged, entry.revision, previous, after)
            if old_audit:
                self.commands.append(("ZREM", self._keys.audits, encode(old_audit)))
            if audit := case.audit:
                tagged_at = tagged.tagged_at.timestamp()
                self.commands.append(("ZADD", self._keys.audits, tagged_at, encode(audit)))
        numbers = " ".join(str(each.number) for each in case.history.entries)
        self.commands += [
            ("XADD", self._keys.labels, f"{entry.number}-0", "data", encode(entry)),
            ("HSET", self._keys.labelled, case.article.id, numbers),
        ]

    def _announce(self, tagged: Event, revision: int, previous: str, label: str | None) -> None:
        """With no `label`, the model's stands again."""
        corrected = replace(
            tagged,
            event="corrected",
            revision=revision,
            label=label or tagged.label,
            previous_label=previous,
            decided_by="labeler" if label else "model",
            needs_review=tagged.needs_review and not label,
            tagged_at=datetime.now(UTC).replace(microsecond=0),
        )
        keys = self._keys
        for stream, event in (
            (keys.tagged, corrected),
            (keys.tagged_as(corrected.label), corrected),
            (keys.tagged_as(previous), replace(corrected, event="retracted")),
        ):
            data = encode(event)
            self.commands += [("XADD", stream, "*", "data", data), ("PUBLISH", stream, data)]
        self.commands.append(("SET", keys.event(tagged.id), encode(corrected), "EX", self._seconds))

    def _case(self, feedback: Feedback) -> _Case:
        if feedback.id not in self._cases:
            self._cases[feedback.id] = self._read_case(feedback)
        return self._cases[feedback.id]

    def _read_case(self, feedback: Feedback) -> _Case:
        client, article_id = self._client, feedback.id
        history = label_log.read_history(client, article_id)
        if history.entries:
            last = history.entries[-1]
            return _Case(last.article, last.tagged, last.offer, history)
        if tagged := client.event(article_id):
            body: Any = client.redis.get(self._keys.body(article_id)) or b""
            data: Any = client.redis.hget(self._keys.offers, article_id)
            text = (tagged.title, tagged.summary, body.decode(), tagged.url, tagged.source)
            offer = msgspec.json.decode(data, type=Offer) if data else None
            return _Case(Article(*text, tagged.published, article_id), tagged, offer, history)
        if feedback.article:
            return _Case(feedback.article, None, None, history)
        raise UnknownArticleError(
            f"unknown id {article_id[:100]!r}: no article that is still kept has it"
        )
