"""The label log: every accepted label and undo, in order, never trimmed."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import cache
from operator import attrgetter
from typing import Any, Literal, TypeVar

import msgspec
from msgspec import Raw, Struct, field

from bankwire import Article, BankwireError, Client, Event, Offer
from models.questions import QUESTIONS, Question, answer_key, answers_of
from worker.store.changes import Changes
from worker.store.entries import BATCH_BYTES, Entry, by_id, milliseconds_of, newest_entries, scan
from worker.store.server import DATA_FORMAT

Message = TypeVar("Message", Event, Offer)

_PAGE = 100  # entries


class LogEntry(Struct, kw_only=True, omit_defaults=True, gc=False):
    """One label or undo. Its event and offer stay JSON until asked for, as those types change."""

    number: int
    action: Literal["label", "undo"]
    label: str
    """The class given, or the one withdrawn. Like the topic and the risk, it may be empty."""
    topic: str = ""
    risk: str = ""
    labeler: str
    at: datetime
    article: Article
    tagged_json: Raw = field(name="tagged")
    offer_json: Raw = field(name="offer")
    revision: int
    """The article's revision once this entry has been applied."""
    undoes: int | None = field(default_factory=lambda: None)
    opinion: str = ""
    """What the encoder said when the article was tagged, so that learning need not ask again."""

    @property
    def tagged(self) -> Event | None:
        """The model's own event. A label that was imported before its article came has none."""
        return read_stored(self.tagged_json, Event)

    @property
    def offer(self) -> Offer | None:
        return read_stored(self.offer_json, Offer)

    def key(self, question: Question = "label") -> str:
        return answer_key(self.article.id, question, self.answer(question))

    def answer(self, question: Question) -> str:
        """What the labeler said to a question, or an empty string."""
        return str(getattr(self, question))


def read_stored(data: Raw | bytes | None, kind: type[Message]) -> Message | None:
    """Decode a message that any release stored. A required field that it predates is null."""
    fields = data and msgspec.json.decode(data)
    if not fields:
        return None
    return msgspec.convert(dict.fromkeys(_required(kind)) | fields, kind)


@cache
def _required(kind: type[Struct]) -> list[str]:
    return [each.name for each in msgspec.structs.fields(kind) if each.required]


class History:
    """One article's entries. This is the one place that says which of its labels stand."""

    def __init__(self, entries: Iterable[LogEntry] = ()) -> None:
        self.entries: list[LogEntry] = []
        self.standing: list[LogEntry] = []
        """The labels that no undo has withdrawn."""
        for entry in entries:
            self.add(entry)

    def add(self, entry: LogEntry) -> None:
        self.entries.append(entry)
        if entry.action == "label":
            self.standing.append(entry)
        else:
            self.standing = [each for each in self.standing if each.number != entry.undoes]

    @property
    def latest(self) -> dict[str, LogEntry]:
        """Each labeler's latest label that stands, which their undo would withdraw."""
        return {entry.labeler: entry for entry in self.standing}

    @property
    def answers(self) -> dict[Question, str]:
        """The answers that stand."""
        return {question: answer for question in QUESTIONS if (answer := self.answer(question))}

    @property
    def disputed(self) -> list[Question]:
        """The questions on which labelers disagree. The next answer from anyone settles one."""
        questions = []
        for question in QUESTIONS:
            is_open, current, theirs = False, "", {}
            for entry in self.standing:
                if answer := entry.answer(question):
                    theirs[entry.labeler] = answer
                    is_open = not is_open and answer != current and len({*theirs.values()}) > 1
                    current = answer
            questions += [question] * is_open
        return questions

    def is_current(self, entry: LogEntry) -> bool:
        """Whether a label has an answer that is its labeler's latest, and is not overruled."""
        if entry not in self.standing:
            return False
        later = self.standing[self.standing.index(entry) + 1 :]
        return any(
            (answer == self.answer(question) or question in self.disputed)
            and not any(e.labeler == entry.labeler and e.answer(question) for e in later)
            for question, answer in answers_of(entry).items()
        )

    def by_labeler(self, question: Question) -> dict[str, str]:
        """Each labeler's latest answer that stands."""
        return {e.labeler: answer for e in self.standing if (answer := e.answer(question))}

    @property
    def numbers(self) -> str:
        """The entries' numbers, as the `labelled` hash keeps them."""
        return " ".join(str(entry.number) for entry in self.entries)

    @property
    def label(self) -> str | None:
        return self.answer("label")

    def answer(self, question: Question) -> str | None:
        """The latest answer that stands."""
        return next(filter(None, (each.answer(question) for each in reversed(self.standing))), None)

    def lesson(self, question: Question) -> LogEntry | None:
        """The entry whose answer stands. Later ones that only agree with it teach nothing more."""
        lesson = None
        for entry in self.standing:
            if entry.answer(question) not in ("", lesson and lesson.answer(question)):
                lesson = entry
        return lesson


def histories(entries: Iterable[LogEntry]) -> list[History]:
    by_article: dict[str, History] = defaultdict(History)
    for entry in entries:
        by_article[entry.article.id].add(entry)
    return list(by_article.values())


def revised_histories(entries: Sequence[LogEntry]) -> list[History]:
    """The histories of articles with several entries. Most have one, and need none."""
    counts = Counter(entry.article.id for entry in entries)
    return histories(each for each in entries if counts[each.article.id] > 1)


def lessons(entries: Iterable[LogEntry], question: Question = "label") -> list[LogEntry]:
    """For each article, the entry whose answer to a question stands, in log order."""
    answering = list(filter(attrgetter(question), entries))
    # An undo names the answers that it withdraws, so the other entries make no difference.
    found: dict[str, LogEntry | None] = {each.article.id: each for each in answering}
    for history in revised_histories(answering) if len(found) < len(answering) else ():
        found[history.entries[0].article.id] = history.lesson(question)
    return sorted(filter(None, found.values()), key=attrgetter("number"))


_decode = msgspec.json.Decoder(LogEntry).decode


def decode_entries(entries: Iterable[Entry]) -> Iterator[LogEntry]:
    return (_decode(fields[b"data"]) for _, fields in entries)


def read_log(client: Client, first: int = 0, last: int | None = None) -> Iterator[LogEntry]:
    end = "+" if last is None else str(last)
    return decode_entries(scan(client, client.keys.labels, str(first), end))


def last_number(client: Client) -> int:
    return sum(
        milliseconds_of(entry_id) for entry_id, _ in newest_entries(client, client.keys.labels)
    )


def expect_end(client: Client, changes: Changes) -> int:
    """Make `changes` depend on the log not growing meanwhile. Returns its last number."""
    changes.expect(client.redis.xlen(client.keys.labels), "XLEN", client.keys.labels)
    return last_number(client)


def read_history(client: Client, article_id: str) -> History:
    return read_histories(client, [article_id])[article_id]


def read_histories(client: Client, ids: Sequence[str]) -> dict[str, History]:
    stored: Any = client.redis.hmget(client.keys.labelled, ids) if ids else []
    found = {each: History() for each in ids}
    numbers = {int(number) for each in filter(None, stored) for number in each.split()}
    for entry in decode_entries(by_id(client, client.keys.labels, [*map(str, sorted(numbers))])):
        found[entry.article.id].add(entry)
    return found


def newest_histories(client: Client) -> Iterator[History]:
    """Each article's history, from the end of the log back. It reads no more than is taken."""
    seen: set[str] = set()
    for last in range(last_number(client), 0, -_PAGE):
        page = [entry.article.id for entry in read_log(client, max(1, last - _PAGE + 1), last)]
        ids = [each for each in dict.fromkeys(reversed(page)) if each not in seen]
        seen.update(ids)
        yield from read_histories(client, ids).values()


def count_labelled(client: Client) -> int:
    """How many articles have a label that stands."""
    pipeline = client.redis.pipeline(transaction=False)
    pipeline.hlen(client.keys.labelled)
    pipeline.scard(client.keys.withdrawn)
    logged, withdrawn = pipeline.execute()
    return int(logged - withdrawn)


def append(changes: Changes, history: History) -> None:
    """Log the last entry of an article's history."""
    keys, entry = changes.keys, history.entries[-1]
    changes.add("XADD", keys.labels, f"{entry.number}-0", "data", msgspec.json.encode(entry))
    changes.add("HSET", keys.labelled, entry.article.id, history.numbers)
    changes.add("HDEL", keys.retagged, entry.article.id)  # the entry now holds that event
    if entry.topic or entry.risk:  # which a release that knows only format 1 would misread
        changes.add("SET", keys.format, DATA_FORMAT)
    if len(history.entries) > 1:
        changes.add("SREM" if history.standing else "SADD", keys.withdrawn, entry.article.id)


def append_missing(client: Client, entries: Iterable[LogEntry], present: int) -> None:
    """Log those of a backup's entries that come after the first `present`, which Redis has."""
    by_article: dict[str, History] = defaultdict(History)
    changes = Changes(client)
    for count, entry in enumerate(entries, 1):
        by_article[entry.article.id].add(entry)
        if count > present:
            append(changes, by_article[entry.article.id])
        if changes.size > BATCH_BYTES / 4:
            _commit_restored(changes, present)
            changes, present = Changes(client), count
    _commit_restored(changes, present)


def _commit_restored(changes: Changes, present: int) -> None:
    changes.expect(present, "XLEN", changes.keys.labels)
    if changes.size and not changes.commit():
        raise BankwireError("a label arrived during the restore, which stopped there")


def note_withdrawn(client: Client, log: Sequence[LogEntry]) -> None:
    """Fill in the set of articles whose labels were all undone, which 0.1.0 did not keep."""
    changes = Changes(client)
    for history in revised_histories(log):
        if not history.standing:
            article_id = history.entries[0].article.id
            changes.expect(history.numbers, "HGET", client.keys.labelled, article_id)
            changes.add("SADD", client.keys.withdrawn, article_id)
    changes.commit()
