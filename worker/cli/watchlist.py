"""`bankwire watchlist`: show what each row of a watchlist will match."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from models.names.review import review
from models.wording import counted
from worker.cli.options import Json, with_settings
from worker.cli.output import print_json, say, show
from worker.settings import Settings


@with_settings("lenders")
def watchlist(
    settings: Settings,
    file: Annotated[Path, Argument(help="A table of companies, or a list of names.")],
    warnings: Annotated[bool, Option("--warnings", help="Only the rows that have some.")] = False,
    as_json: Json = False,
) -> None:
    """Show the spellings that each row will match, and rows that are too common or collide.

    To try a list on news, use `classify --watchlist`.
    """
    rows = review(file, settings.lenders)
    for row in (each for each in rows if each.warnings or not warnings):
        if as_json:
            print_json(row)
            continue
        show(
            row.name if row.id == row.name else f"{row.id}  {row.name}",
            f"  matches: {'; '.join(row.spellings)}",
            *([f"  only in context: {'; '.join(row.in_context)}"] if row.in_context else []),
            *([f"  excludes: {'; '.join(row.excluded)}"] if row.excluded else []),
            *(f"  warning: {each}" for each in row.warnings),
        )
    say(f"{counted(len(rows), 'row')}, {sum(bool(row.warnings) for row in rows):,} with warnings.")
