"""`bankwire model`: roll an offline model out to every worker, or back."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Typer

from worker.cli.options import REDIS, with_settings
from worker.cli.output import show
from worker.ops.server_checks import connect
from worker.settings import Settings
from worker.store import model_store

commands = Typer()


@commands.command()
@with_settings(*REDIS, "lenders")
def activate(
    settings: Settings,
    folder: Annotated[
        Path | None,
        Argument(metavar="[DIR]", help="A model made by `train`; else this release's default."),
    ] = None,
) -> None:
    """Make a model the active one. Running workers switch to it without a restart.

    With --lenders it also knows those, and has a name of its own.
    """
    from models.model import Model

    with connect(settings) as client:
        info = model_store.activate(client, Model.load(folder or settings.model, settings.lenders))
    show(f"The active model is {info.name}")


@commands.command()
@with_settings(*REDIS)
def rollback(settings: Settings) -> None:
    """Go back to the model that was active before this one."""
    with connect(settings) as client:
        info = model_store.roll_back(client)
    show(f"The active model is {info.name}")
