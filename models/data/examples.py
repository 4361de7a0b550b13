"""Read the texts of rows, and their answers: class, topic and risk."""

import ast
import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from msgspec.structs import replace

from models.classes import MAX_CLASSES, spelling
from models.data.rows import Row
from models.errors import DataError
from models.questions import NO_RISK, NOUNS, QUESTIONS, RISKS, Question, answer_key, answers_of
from models.text import MODEL_LABELLED, Example, Item

# Told of each row that is left out, and why.
Skip = Callable[[Row, str], None]
# The questions to read, each with the answers that a model has for it.
Known = Mapping[Question, Sequence[str]]

TEXT_FIELDS = ("title", "summary", "body")
_LONGEST_LIST = 100_000  # characters

_log = logging.getLogger("bankwire.files")


def problem(row: Row) -> str | None:
    """Why this row can't be classified. Empty text can be: it is marked for review."""
    if row.error or not row.fields.keys().isdisjoint(TEXT_FIELDS):
        return row.error
    if row.tabular:
        raise _missing("title", row)
    return "it has no title, summary or body"


def as_item(row: Row) -> Item:
    get = row.fields.get
    return Item(
        get("title", ""), get("summary", ""), get("body", ""), get("url", ""), get("source", "")
    )


def with_text(rows: Iterable[Row], skip: Skip) -> Iterator[Row]:
    """The rows that are sound and have some text."""
    for row in rows:
        if reason := problem(row):
            skip(row, reason)
        elif not any(map(row.fields.get, TEXT_FIELDS)):
            skip(row, "it has no text")
        else:
            yield row


def with_lone_topic_as_class(rows: Iterable[Row]) -> Iterator[Row]:
    """One file's rows. If `topic` is its only column of answers, that holds the class."""
    rows, waiting = iter(rows), []
    for row in rows:
        waiting.append(row)
        if "label" in row.fields or "risk" in row.fields:
            break
    else:
        for row in waiting:
            if "topic" in row.fields:
                row.fields["label"] = row.fields.pop("topic")
    yield from waiting
    yield from rows


def with_one_label(row: Row) -> Row:
    """Read the row's label as labelling tools write it. If it gives no one class, set `error`."""
    label, answer = row.fields.get("label", ""), row.fields.get("answer", "").lower()
    if answer in ("reject", "ignore"):
        row.error = row.error or f"its answer is {answer!r}, so it gives no label"
    elif label.startswith(("[", "{")):
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            match ast.literal_eval(label[:_LONGEST_LIST]):
                case []:
                    row.fields["label"] = ""
                case [str() | int() as name]:
                    row.fields["label"] = str(name).strip()
                case _:
                    row.error = row.error or f"its label is not one class: {label[:80]}"
    return row


def examples_of_classes(rows: Iterable[Row], known: Known, skip: Skip) -> Iterator[Example]:
    """Examples with those of their answers that are in `known`, however they are spelled."""
    names = {question: _by_spelling(own) for question, own in known.items()}
    return _keeping(_labelled(rows, known, skip), names, "the model has no {} {!r}".format, skip)


def training_examples(rows: Iterable[Row], known: Known, skip: Skip) -> list[Example]:
    """Examples with one spelling for each answer: that in `known`, or else the commonest."""
    pairs = list(_labelled(rows, known, skip))
    examples = [example for _, example in pairs]
    names = {question: _learnable(question, examples, own) for question, own in known.items()}

    def why(noun: str, answer: str) -> str:
        if noun == NOUNS["risk"] and spelling(answer) not in RISKS:
            return f"the risk {answer!r} is not one of {', '.join(RISKS)}"
        return f"it is the only example of the {noun} {answer!r}"

    # A column called topic or risk may be about something else, and must not stop the class.
    for question in ("topic", "risk") if names.get("label") else ():
        found = names.get(question, {})
        lacks_none = question == "risk" and NO_RISK not in found
        if found and (lacks_none or not 2 <= len(found) <= MAX_CLASSES):
            needed = f"{NO_RISK} and another" if question == "risk" else f"2 to {MAX_CLASSES}"
            message = "The %s is not learned: that takes %s, and the rows have %s."
            _log.warning(message, question, needed, ", ".join(found.values())[:200])
            del names[question]
    return list(_keeping(pairs, names, why, skip))


def _labelled(rows: Iterable[Row], known: Known, skip: Skip) -> Iterator[tuple[Row, Example]]:
    for row in with_text(map(with_one_label, rows), skip):
        get = row.fields.get
        if row.tabular and row.fields.keys().isdisjoint(known):
            raise _missing(next(iter(known)), row)
        answers = {question: " ".join(get(question, "").split()) for question in known}
        if not any(answers.values()):
            skip(row, f"it has no {next(iter(known))}")
            continue
        item, log_key = as_item(row), get("log_key", "")
        others = [answer_key(get("id", ""), *each) for each in answers.items() if each[1]]
        example = Example(
            *(item.title, item.summary, item.body, item.url, item.source),
            **{question: answers.get(question, "") for question in QUESTIONS},
            published=get("published", ""),
            # Labelers mostly see mistakes and unsure items, so the label log is no fair sample.
            random=(get("sampled") or ("chosen" if log_key else "random")).casefold() == "random",
            guessed=row.record.get("labelled_by") == MODEL_LABELLED,
            log_keys=(log_key, *others[bool(answers.get("label")) :]) if log_key else (),
        )
        yield row, example


def _by_spelling(names: Iterable[str]) -> dict[str, str]:
    return {spelling(name): name for name in names}


def _learnable(
    question: Question, examples: Sequence[Example], known: Sequence[str]
) -> dict[str, str]:
    """The answers that are known, or that two different texts have, by their spelling."""
    given = [(answer, each) for each in examples if (answer := each.answer(question))]
    counts = Counter(answer for answer, _ in given)
    keys = {answer: spelling(answer) for answer in counts}
    texts = Counter(key for key, *_ in {(keys[a], e.title, e.summary, e.body) for a, e in given})
    rising = sorted(counts, key=lambda answer: (counts[answer], answer.istitle()))
    usable = [answer for answer in rising if texts[keys[answer]] > 1]
    if question == "risk":
        usable = [level for level in RISKS if texts[level] > 1]
    return _by_spelling([*usable, *known])


def _keeping(
    pairs: Iterable[tuple[Row, Example]],
    names: Mapping[Question, Mapping[str, str]],
    why: Callable[[str, str], str],
    skip: Skip,
) -> Iterator[Example]:
    """Each example with only the answers in `names`. One that is left with none is skipped."""
    firsts: dict[Question, str] = {}
    counts: Counter[Question] = Counter()
    for row, example in pairs:
        given = {q: answer for q, answer in answers_of(example).items() if q in names}
        kept = {q: names[q].get(spelling(answer), "") for q, answer in given.items()}
        reasons = {q: why(NOUNS[q], answer[:80]) for q, answer in given.items() if not kept[q]}
        if not any(kept.values()):
            skip(row, next(iter(reasons.values()), "it has no label"))
            continue
        for question, reason in reasons.items():
            firsts.setdefault(question, f"{row.file}, {row.place}: {reason}")
            counts[question] += 1
        yield replace(example, **{question: kept.get(question, "") for question in QUESTIONS})
    for question, first in firsts.items():
        message = "%s. Rows that are used without their %s: %d."
        _log.warning(message, first, NOUNS[question], counts[question])


def _missing(field: str, row: Row) -> DataError:
    return DataError(
        f"{row.file} has no {field} column, only {', '.join(row.record)[:200]}: "
        f"name it with --column {field}=NAME"
    )
