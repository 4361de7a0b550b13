"""The list of commands, and the one place where errors become messages."""

import sys
from io import TextIOWrapper
from typing import Annotated

import typer

from worker.cli import dead, desk, model
from worker.cli.annotate import annotate
from worker.cli.backup import backup, restore
from worker.cli.classify import classify
from worker.cli.compare import compare
from worker.cli.doctor import doctor
from worker.cli.evaluate import evaluate
from worker.cli.explain import explain
from worker.cli.export import export
from worker.cli.label import import_labels, label, skip, undo
from worker.cli.output import say
from worker.cli.preview import preview
from worker.cli.replay import replay
from worker.cli.review import review
from worker.cli.run import run
from worker.cli.schema import schema
from worker.cli.status import status
from worker.cli.submit import submit
from worker.cli.tail import tail
from worker.cli.train import train

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)


@app.callback(invoke_without_command=True)
def bankwire(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Find the banking news in India's financial press. Start with `bankwire run --demo`."""
    if version:
        from importlib import metadata

        print("bankwire", metadata.version("bankwire"))
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


for command in (run, tail, status, submit, export, schema, review, label, skip, undo):
    app.command()(command)
app.command("import")(import_labels)
app.add_typer(model.commands, name="model")
app.add_typer(desk.commands, name="desk")
app.add_typer(dead.commands, name="dead")
for command in (classify, explain, train, evaluate, replay, backup, restore, preview, doctor):
    app.command()(command)
app.command()(compare)
app.command()(annotate)


def main() -> None:
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # the locale may lack a character, such as ₹
    try:
        sys.exit(app(prog_name="bankwire", standalone_mode=False))
    except typer.TyperException as error:
        say(f"bankwire: {error.format_message()} (see --help)")
        sys.exit(error.exit_code)
    except Exception as error:
        say(f"bankwire: {_explained(error)}")
        sys.exit(1)


def _explained(error: Exception) -> str:
    """The message for an error that a user can fix. Any other is a bug, and keeps its trace."""
    from redis import RedisError

    from bankwire import BankwireError
    from models.errors import ModelError

    if isinstance(error, BankwireError | ModelError):
        return str(error)
    if isinstance(error, RedisError):
        return f"Redis: {error}"
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}" if error.filename else str(error)
    raise error
