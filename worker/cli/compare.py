"""`bankwire compare`: score learners and balancing methods, as the studies did."""

import re
from collections.abc import Collection
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from msgspec import to_builtins
from typer import Argument, BadParameter, Exit, Option

from models.errors import ModelError
from models.reports.page import render
from worker.cli.options import Html, Json
from worker.cli.output import print_json, say, show, show_table, write_report
from worker.cli.progress import steps
from worker.cli.rows import BadRows, Columns, Encoding, named_columns, rows_of

if TYPE_CHECKING:
    from models.lab.comparison import Comparison

_EXTRA = ("imblearn", "snowballstemmer")


def compare(
    file: Annotated[Path, Argument(help="Labelled texts, or a table of numbers and categories.")],
    preset: Annotated[
        str | None, Option(metavar="STUDY", help="dogra, liu, vijayarani or parashar.")
    ] = None,
    learners: Annotated[
        str, Option(metavar="NAMES", help="These learners instead, such as logistic,knn.")
    ] = "",
    samplers: Annotated[
        str, Option(metavar="NAMES", help="These samplers instead, such as none,smote.")
    ] = "",
    protocol: Annotated[
        str, Option(metavar="NAMES", help="split (75/25), cv (5-fold), or both.")
    ] = "split,cv",
    keywords: Annotated[
        Path | None,
        Option(metavar="FILE", help="Count only these words and phrases, one on each line."),
    ] = None,
    table: Annotated[
        bool, Option("--table", help="Read it as a table, although it has a column of text.")
    ] = False,
    seed: Annotated[
        int, Option(min=0, max=2**32 - 1, metavar="N", help="For folds, samplers and learners.")
    ] = 0,
    html: Html = None,
    columns: Columns = None,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Compare learners and balancing methods on a labelled file.

    Everything is fitted and resampled inside the training fold. A pair that fails is reported and
    the rest go on; the exit status is 1 if all fail. Needs the `lab` extra.
    """
    if not all(map(find_spec, _EXTRA)):
        raise ModelError("compare needs the lab extra. In bankwire's folder: pip install '.[lab]'")

    from models.lab import comparison, datasets, methods

    studies = _chosen(preset or "", methods.PRESETS, "--preset")
    learner_names = _chosen(learners, methods.LEARNERS, "--learners")
    sampler_names = _chosen(samplers, methods.SAMPLERS, "--samplers")
    protocols = _chosen(
        protocol.lower().replace("both", "split,cv"), comparison.PROTOCOLS, "--protocol"
    )
    if len(studies) > 1:
        raise BadParameter("choose one", param_hint="--preset")
    dictionary = _keywords(keywords) if keywords else []
    rows, bad = (
        datasets.in_memory(rows_of([file], columns, encoding, labelled=True), file),
        BadRows(),
    )
    if datasets.has_text(rows) and not table:
        data, default = datasets.text_dataset(rows, bad), methods.TEXT_DEFAULT
    else:
        told = named_columns(columns)
        data, default = datasets.table_dataset(rows, told.get("label"), bad), methods.TABLE_DEFAULT
    for note in data.notes:
        say(note)
    grid = methods.PRESETS[studies[0]] if studies else default
    grid = grid._replace(
        learners=learner_names or grid.learners, samplers=sampler_names or grid.samplers
    )
    with steps("Comparing") as step:
        result = comparison.compare(
            data,
            grid,
            protocols=protocols or tuple(comparison.PROTOCOLS),
            keywords=dictionary,
            seed=seed,
            progress=step,
        )
    if as_json:
        print_json(to_builtins(result) | {"skipped": len(rows) - result.rows})
    else:
        _show(result, len(rows) - result.rows)
    if html:
        write_report(html, render("comparison.html", comparison=result, file=file.name))
    if all(cell.error for cell in result.cells):
        say("bankwire: every pair failed.")
        raise Exit(1)


def _chosen(text: str, known: Collection[str], option: str) -> list[str]:
    names = list(dict.fromkeys(text.lower().replace(",", " ").split()))
    for name in names:
        if name not in known:
            raise BadParameter(f"{name!r} is not one of {', '.join(known)}", param_hint=option)
    return names


def _keywords(path: Path) -> list[str]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeError as error:
        raise BadParameter(f"save {path} as UTF-8", param_hint="--keywords") from error
    if keywords := [each for each in re.split(r"[\n,;\t]", text) if each.strip()]:
        return keywords
    raise BadParameter(f"{path} is empty", param_hint="--keywords")


def _show(result: "Comparison", skipped: int) -> None:
    show(f"{result.rows:,} rows used, {skipped:,} left out.")
    show(", ".join(f"{name} {count:,}" for name, count in result.classes.items()))
    for title, cells in result.ranked().items():
        scored = [(cell, cell.result) for cell in cells if cell.result]
        show("", title)
        show_table(
            ["Learner", "Sampler", "Accuracy", "Macro-F1", "G-mean", "AUC", "Seconds"],
            (
                [c.learner, c.sampler, of.accuracy, of.macro_f1, of.g_mean, of.auc, of.seconds]
                for c, of in scored
            ),
        )
        show_table(
            ["Learner", "Sampler", "Correct", "Wrong", "Set aside"],
            (
                [c.learner, c.sampler, of.shares.correct, of.shares.wrong, of.shares.set_aside]
                for c, of in scored
                if of.shares
            ),
        )
        for best, scores in scored[:1]:
            show_table(
                [f"Best: {best.learner}, {best.sampler}", "Items", "Precision", "Recall", "F1"],
                (
                    [name, of.items, of.precision, of.recall, of.f1]
                    for name, of in scores.classes.items()
                ),
            )
        for cell in cells[len(scored) :]:
            show(f"Failed: {cell.learner}, {cell.sampler}: {cell.error}")
