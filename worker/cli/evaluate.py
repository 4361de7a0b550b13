"""`bankwire evaluate`: score a model on a labelled file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from msgspec.structs import replace
from typer import Argument, BadParameter, Option

from models import evaluation
from models.data.examples import examples_of_classes
from models.evaluation import Answers, Flags
from models.model import Model
from models.questions import NOUNS
from models.reports.page import render
from models.wording import counted
from worker.cli.options import Html, Json, with_settings
from worker.cli.output import print_by_question, show, show_table, write_report
from worker.cli.progress import progress, suggesting_fast
from worker.cli.rows import BadRows, Columns, Encoding, rows_of
from worker.settings import Settings

_HIDABLE = ("title", "summary", "body", "url", "source")


@with_settings("model", "lenders", "fast")
def evaluate(
    settings: Settings,
    file: Annotated[Path, Argument(help="Labelled rows that the model was not trained on.")],
    html: Html = None,
    hide: Annotated[
        str, Option(metavar="FIELDS", help="Score without these fields, such as url,source.")
    ] = "",
    columns: Columns = None,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Score a model on a labelled file.

    For the class, topic and risk that the rows have, it gives precision, recall and F1, 95%
    bootstrap intervals, a confusion matrix and calibration. Bad rows are named and left out.
    """
    hidden = dict.fromkeys(hide.replace(",", " ").split(), "")
    if not hidden.keys() <= set(_HIDABLE):
        raise BadParameter(f"the fields are {', '.join(_HIDABLE)}", param_hint="--hide")
    model, bad = Model.load(settings.model, settings.lenders, fast=settings.fast), BadRows()
    with progress() as bars:
        rows = rows_of([file], columns, encoding, labelled=True)
        tracked = bars.track(
            suggesting_fast(rows, file, bool(model.encoder)), description="Scoring"
        )
        examples = examples_of_classes(tracked, model.choices, bad)
        results = evaluation.evaluate(model, (replace(each, **hidden) for each in examples))
    if as_json:
        print_by_question(results, model=model.name, skipped=bad.count)
    else:
        for place, (question, result) in enumerate(results.items()):
            scored = f"{counted(result.items, 'item')} scored"
            if place:
                show("", f"{NOUNS[question].capitalize()}: {scored}.")
            else:
                about = "" if question == "label" else f" for {question}"
                show(f"{model.name}: {scored}{about}, {bad.count:,} left out.")
            _show(result, NOUNS[question].capitalize(), is_class=question == "label")
    if html:
        sections = {NOUNS[question]: result for question, result in results.items()}
        page = render("evaluation.html", results=sections, model=model.name, file=file.name)
        write_report(html, page)


def _show(result: Answers, noun: str, *, is_class: bool) -> None:
    show(
        f"Macro-F1 {_ranged(result.macro_f1, result.macro_f1_interval)}",
        f"Accuracy {_ranged(result.accuracy, result.accuracy_interval)}",
        *(_flags(result.flags) if result.flags else ()),
        f"Expected calibration error {result.calibration_error:.3f}",
    )
    if is_class:
        show(
            f"Marked for review: {result.review_share:.0%} of the items, "
            f"holding {result.errors_in_review:.0%} of the errors",
            f"Given a second opinion: {result.second_opinion_share:.0%} of the items",
        )
    for source, scores in [("", result), *(result.sources.items() if is_class else ())]:
        rows = [
            [name, of.items, of.precision, of.recall, _ranged(of.f1, of.f1_interval)]
            for name, of in scores.classes.items()
        ]
        if source:
            macro = _ranged(scores.macro_f1, scores.macro_f1_interval)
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
        f1 = _ranged(of.f1, of.f1_interval)
        yield f"Any risk: F1 {f1}, precision {of.precision:.3f}, recall {of.recall:.3f}"
    if flags.serious_flagged is not None:
        yield f"Serious items given a risk: {flags.serious_flagged:.0%}"
    if of := flags.serious_among_flagged:
        yield f"Serious told from watch: F1 {_ranged(of.f1, of.f1_interval)}"


def _ranged(value: float, interval: tuple[float, float]) -> str:
    return f"{value:.3f} ({interval[0]:.3f} to {interval[1]:.3f})"
