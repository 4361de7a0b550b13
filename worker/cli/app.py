"""The list of commands, and the one place where errors become messages."""

import sys

import typer

from worker.cli.options import Command
from worker.cli.output import say

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)


@app.callback(invoke_without_command=True)
def bankwire(context: typer.Context) -> None:
    """Find the banking news in India's financial press. Start with `bankwire run --demo`."""
    if context.invoked_subcommand is None:
        print(context.get_help())


COMMANDS: list[Command] = []
for command in COMMANDS:
    app.command()(command)


def main() -> None:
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
