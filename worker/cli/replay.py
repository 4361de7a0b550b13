"""`bankwire replay`: simulate online learning over a labelled file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from bankwire import InvalidMessageError, parse_time
from models.data.examples import examples_of_classes
from models.errors import DataError
from models.model import Model
from models.online import replay as simulation
from models.online.live import LiveModel
from models.online.replay import Outcome
from models.questions import NOUNS
from models.reports.page import render
from models.text import Example
from models.wording import counted
from worker.cli.options import Html, Json, with_settings
from worker.cli.output import print_by_question, printable, say, write_report
from worker.cli.progress import tracked
from worker.cli.rows import BadRows, Columns, Encoding, rows_of
from worker.settings import Settings

_BARS = "▁▂▃▄▅▆▇█"


@with_settings("model", "lenders", "fast")
def replay(
    settings: Settings,
    file: Annotated[Path, Argument(help="Labelled rows that the model was not trained on.")],
    feedback: Annotated[
        Literal["all", "errors", "unsure", "random"],
        Option(help="Which items get a label; `random` is one in ten."),
    ] = "errors",
    noise: Annotated[
        float, Option(min=0, max=1, metavar="P", help="The chance that a label is wrong.")
    ] = 0.0,
    delay: Annotated[int, Option(min=0, help="Items that pass before a label arrives.")] = 20,
    seed: Annotated[int, Option(help="For the labeler's and the learners' random draws.")] = 0,
    html: Html = None,
    columns: Columns = None,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Simulate online learning, and compare it with the frozen model.

    Each row is tagged, then perhaps labelled and learned, by the learners that workers use. Rows
    go in date order if all have dates, else in the file's.
    """
    model = Model.load(settings.model, settings.lenders, fast=settings.fast)
    rows = rows_of([file], columns, encoding, dated=True, labelled=True)
    examples = _in_order(list(examples_of_classes(rows, model.choices, BadRows())))
    if not examples:
        raise DataError(f"{file} has no row with one of the model's classes")
    if seen := int(model.has_seen(examples).sum()):
        say(f"{model.name} was trained on {seen:,} of the rows, so its scores are too high.")
    live = LiveModel(model)
    steps = simulation.replay(live, examples, simulation.Labeler(feedback, noise, delay, seed))
    with tracked(steps, "Replaying", len(examples)) as replayed:
        outcomes = simulation.summarise(replayed, live)
    sections = {NOUNS[question]: outcome for question, outcome in outcomes.items()}
    if as_json:
        print_by_question(outcomes)
    else:
        for place, (noun, outcome) in enumerate(sections.items()):
            if noun != NOUNS["label"]:
                print("\n" * bool(place) + f"{noun.capitalize()}: ", end="")
            _show(outcome)
    if html:
        title = printable(f"{model.name} on {file.name}: feedback {feedback}, noise {noise:g}")
        write_report(html, render("replay.html", outcomes=sections, title=title))


def _in_order(examples: list[Example]) -> list[Example]:
    try:
        return sorted(examples, key=lambda example: parse_time(example.published))
    except InvalidMessageError as error:
        if any(example.published for example in examples):
            say(f"Keeping the file's order, as a date can't be read: {error}")
        return examples


def _show(outcome: Outcome) -> None:
    print(f"{counted(outcome.items, 'item')}. Guard: {outcome.guard.summary}.\n")
    print(f"{'':<10}Macro-F1  Accuracy")
    for name, f1 in outcome.macro_f1.items():
        print(f"{name:<10}{f1:>8.4f}  {outcome.accuracy[name]:>8.4f}")
    gains = [point.live - point.frozen for point in outcome.curve]
    print(f"\nLive minus frozen, over time: {_sparkline(gains)}", end=" ")
    print(f"({min(gains):+.3f} to {max(gains):+.3f})")
    print(f"Learning removed {outcome.error_removed:.0%} of the frozen model's macro-F1 error.")


def _sparkline(values: Sequence[float]) -> str:
    low, spread = min(values), max(values) - min(values) or 1
    return "".join(_BARS[round((value - low) / spread * (len(_BARS) - 1))] for value in values)
