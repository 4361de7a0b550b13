"""`bankwire evaluate`: score a model on a labelled file."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import compress
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np
from msgspec.structs import replace
from typer import Argument, BadParameter, Option

from bankwire import BankwireError
from models import evaluation
from models.comparison import Comparison, Pairs
from models.data.examples import examples_of_classes
from models.errors import DataError
from models.evaluation import Answers, Flags, Interval, is_informative
from models.manifest import Input
from models.model import Model
from models.questions import NOUNS
from models.reports.page import render
from models.text import Example, batches
from models.wording import counted
from worker.cli.options import REDIS, Html, Json, with_settings
from worker.cli.output import print_by_question, say, show, show_table, write_report
from worker.cli.progress import suggesting_fast, tracked
from worker.cli.rows import BadRows, Columns, Encoding, rows_of
from worker.ops.server_checks import connect
from worker.settings import Settings
from worker.store.model_history import kept_model
from worker.store.model_store import active_model, fetch

_HIDABLE = ("title", "summary", "body", "url", "source")
_CHANGES_SHOWN = 20


@with_settings("model", "lenders", "fast", *REDIS)
def evaluate(
    settings: Settings,
    file: Annotated[Path, Argument(help="Labelled rows.")],
    against: Annotated[
        str | None,
        Option(
            metavar="MODEL",
            help="Compare with this one: a folder, `default`, `active` or a name in `model list`.",
        ),
    ] = None,
    html: Html = None,
    hide: Annotated[
        str, Option(metavar="FIELDS", help="Score without these fields, such as url,source.")
    ] = "",
    keep_trained: Annotated[
        bool, Option("--keep-trained", help="Also score the rows that a model was trained on.")
    ] = False,
    columns: Columns = None,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Score a model on a labelled file, or compare two.

    For the class, topic and risk that the rows have, it gives precision, recall and F1, 95%
    bootstrap intervals, a confusion matrix and calibration. Bad rows are named and left out.
    So are rows that a model was trained on, which are counted.
    """
    hidden = dict.fromkeys(hide.replace(",", " ").split(), "")
    if not hidden.keys() <= set(_HIDABLE):
        raise BadParameter(f"the fields are {', '.join(_HIDABLE)}", param_hint="--hide")
    model, bad = Model.load(settings.model, settings.lenders, fast=settings.fast), BadRows()
    other = _other_model(against, settings) if against else None
    pairs, trained = Pairs(model, other), _TrainedRows([model, other] if other else [model])
    rows = rows_of([file], columns, encoding, labelled=True)
    with tracked(suggesting_fast(rows, file, bool(model.encoder)), "Scoring") as taken:
        examples = trained.count_in(examples_of_classes(taken, model.choices, bad), keep_trained)
        results = evaluation.evaluate(model, (replace(e, **hidden) for e in examples), pairs.add)
    comparisons, notes = pairs.results(), list(trained.notes(keep_trained))
    ours, theirs = ({"model": e.name, "sha256": e.manifest.sha256} for e in (model, other or model))
    if as_json:
        for note in notes:
            say(note)
        fields = msgspec.to_builtins(results)
        for question, comparison in comparisons.items():
            fields[question]["against"] = theirs | msgspec.to_builtins(comparison)
        print_by_question(fields, **ours, skipped=bad.count, trained_on=trained.count)
    else:
        for place, (question, result) in enumerate(results.items()):
            scored = f"{counted(result.items, 'item')} scored"
            if place:
                show("", f"{NOUNS[question].capitalize()}: {scored}.")
            else:
                left_out = bad.count + trained.count * (not keep_trained)
                about = "" if question == "label" else f" for {question}"
                show(f"{model.name}: {scored}{about}, {left_out:,} left out.", *notes)
            _show(result, NOUNS[question].capitalize(), is_class=question == "label")
        for question, comparison in comparisons.items():
            _show_comparison(comparison, NOUNS[question].capitalize(), model.name, theirs["model"])
    if html:
        page = render(
            "evaluation.html",
            results={NOUNS[question]: result for question, result in results.items()},
            comparisons={NOUNS[question]: each for question, each in comparisons.items()},
            model=model.manifest,
            against=other and other.manifest,
            file=Input.of(file),
            notes=[
                *notes,
                *([f"These fields were hidden: {', '.join(hidden)}."] if hidden else []),
            ],
            today=datetime.now(UTC).date(),
        )
        write_report(html, page)


def _other_model(name: str, settings: Settings) -> Model:
    if name == "default" or Path(name).is_dir():
        return Model.load(None if name == "default" else Path(name), fast=settings.fast)
    try:
        with connect(settings) as client:
            info = (name == "active" and active_model(client)) or kept_model(client, name)
            return fetch(client, info, fast=settings.fast)
    except BankwireError as error:
        raise BankwireError(f"--against {name} is no folder, and {error}") from error


class _TrainedRows:
    """Counts the rows that any of some models was trained on."""

    def __init__(self, models: Sequence[Model]) -> None:
        self._models, self.count = models, 0
        self._names = " or ".join(dict.fromkeys(model.name for model in models))

    def count_in(self, examples: Iterable[Example], keep: bool) -> Iterator[Example]:
        """The examples, without those rows unless `keep` is set."""
        total = 0
        for batch in batches(examples):
            seen = np.any([model.has_seen(batch) for model in self._models], axis=0)
            self.count, total = self.count + int(seen.sum()), total + len(batch)
            yield from compress(batch, ~seen | keep)
        if 0 < total == self.count and not keep:
            raise DataError(
                f"{self._names} was trained on every row, so none is left to score: "
                "use other rows, or --keep-trained for a score that will be too high"
            )

    def notes(self, keep: bool) -> Iterator[str]:
        if self.count:
            done = "so the scores are too high" if keep else "which are left out"
            yield f"{self._names} was trained on {self.count:,} of the rows, {done}."
        for model in self._models:
            if not model.fingerprints:
                yield f"{model.name} doesn't record its training rows, so some may be among these."


def _show_comparison(comparison: Comparison, noun: str, model: str, against: str) -> None:
    changed, shown = len(comparison.changed), comparison.changed[:_CHANGES_SHOWN]
    show(
        "",
        f"{noun}: {model} against {against}, on {counted(comparison.items, 'item')}.",
        f"Macro-F1 {comparison.macro_f1}",
        f"Accuracy {comparison.accuracy}",
        f"{counted(changed, 'answer')} changed: {comparison.fixed:,} became right, and "
        f"{comparison.broken:,} wrong.{' --json lists all.' * (changed > len(shown))}",
    )
    show_table(
        ["Item", "Label", against, model],
        ([each.title[:80], each.truth, each.against, each.model] for each in shown),
    )


def _show(result: Answers, noun: str, *, is_class: bool) -> None:
    show(
        f"Macro-F1 {_ranged(result.macro_f1, result.macro_f1_interval, result.items)}",
        f"Accuracy {_ranged(result.accuracy, result.accuracy_interval, result.items)}",
        *(_flags(result.flags) if result.flags else ()),
        f"Expected calibration error {result.calibration_error:.3f}",
    )
    if is_class:
        show(
            f"Marked for review: {result.review_share:.0%} of the items, "
            f"holding {result.errors_in_review:.0%} of the errors",
            f"Given a second opinion: {result.second_opinion_share:.0%} of the items",
        )
    for source, scores in [("", result), *(result.large_sources.items() if is_class else ())]:
        rows = [
            [name, of.items, of.precision, of.recall, _ranged(of.f1, of.f1_interval, of.items)]
            for name, of in scores.classes.items()
        ]
        if source:
            macro = _ranged(scores.macro_f1, scores.macro_f1_interval, scores.items)
            rows.append(["Macro-F1", scores.items, "", "", macro])
        show_table([source or noun, "Items", "Precision", "Recall", "F1 (95% interval)"], rows)
    # Many names would not fit across a terminal, so those columns go by the rows' numbers.
    names = list(result.confusion)
    numbered = len(names) > 5
    show_table(
        ["True \\ answer", *(range(1, len(names) + 1) if numbered else names)],
        (
            [f"{number} {name}" if numbered else name, *result.confusion[name].values()]
            for number, name in enumerate(names, 1)
        ),
    )
    show_table(
        ["Probability", "Items", "Risky"] if result.flags else ["Confidence", "Items", "Right"],
        ([of.confidence, of.items, of.accuracy] for of in result.calibration),
    )


def _flags(flags: Flags) -> Iterator[str]:
    if of := flags.any_risk:
        f1 = _ranged(of.f1, of.f1_interval, of.items)
        yield f"Any risk: F1 {f1}, precision {of.precision:.3f}, recall {of.recall:.3f}"
    if flags.serious_flagged is not None:
        yield f"Serious items given a risk: {flags.serious_flagged:.0%}"
    if of := flags.serious_among_flagged:
        yield f"Serious told from watch: F1 {_ranged(of.f1, of.f1_interval, of.items)}"


def _ranged(value: float, interval: Interval, items: int) -> str:
    about = "{:.3f} to {:.3f}".format(*interval)
    return f"{value:.3f} ({about if is_informative(interval, items) else 'too few items'})"
