"""Lists the commands, loads the one that is run, and turns errors into messages."""

import atexit
import gc
import sys
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from worker.cli.output import reopened, say

# Where each command is in this package, and its line in --help.
COMMANDS = {
    "run": ("run.run", "Run the daemon: scrape, tag, learn, alert and serve the desk."),
    "tail": ("tail.tail", "Follow events as they are published."),
    "search": ("search.search", "Find articles in the archive, by words, company or date."),
    "brief": ("brief.brief", "Print the briefing: the last day's stories, the worst first."),
    "status": ("status.status", "Show the health of sources, queues and models."),
    "accept": ("status.accept", "Stop reporting lost labels, or that no scraper runs."),
    "submit": ("submit.submit", "Queue the articles in a file for tagging."),
    "export": ("export.export", "Print past events, or the labels, as JSON Lines or CSV."),
    "schema": ("schema.schema", "Print the JSON Schema of the messages."),
    "review": ("review.review", "Label the review queue, one item at a time."),
    "label": ("label.label", "Confirm or correct an article's class, topic or risk."),
    "skip": ("label.skip", "Leave an item of the review queue to other labelers."),
    "undo": ("label.undo", "Withdraw a labeler's latest labels."),
    "import": ("label.import_labels", "Add a file's labels to the label log."),
    "classify": ("classify.classify", "Tag each row of a file, and print it with the answer."),
    "explain": ("explain.explain", "Tag one story, and show the words behind the answer."),
    "watchlist": ("watchlist.watchlist", "Show what each row of a watchlist will match."),
    "train": ("train.train", "Fit a model to labelled rows, for class, topic and risk."),
    "evaluate": ("evaluate.evaluate", "Score a model on a labelled file, or compare two."),
    "replay": ("replay.replay", "Simulate online learning over a labelled file."),
    "backup": ("backup.backup", "Save the labels, the models and the archive to a file."),
    "restore": ("backup.restore", "Bring back the labels, models and archive in a backup."),
    "preview": ("preview.preview", "Print the articles in a feed, sitemap or page."),
    "doctor": ("doctor.doctor", "Check Redis, the proxy and every source from this network."),
    "compare": ("compare.compare", "Compare learners and balancing methods on a labelled file."),
    "annotate": ("annotate.annotate", "Fill in the missing labels of a file."),
    "notify": ("notify.commands", "Send a sample through each alert and briefing."),
    "model": ("model.commands", "Roll a model out or back, list past ones, or collect a class."),
    "desk": ("desk.commands", "The token and the class rules of the desk."),
    "dead": ("dead.commands", "List, retry or drop entries that could not be used."),
}

# These stop when no one reads their output. The others finish their work and keep their status.
_ONLY_PRINTING = ("tail", "search", "brief", "export", "classify", "review", "watchlist")
_PLAIN: Any = {"add_completion": False, "rich_markup_mode": None, "pretty_exceptions_enable": False}


class _LazyCommands(TyperGroup):
    """Imports only the command that was asked for, so that none waits for another's libraries."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if (name := args[0]) in COMMANDS:
            place, summary = COMMANDS[name]
            module, attribute = place.split(".")
            # Imports make many lasting objects, and collecting among them slows start-up.
            gc.disable()
            command = getattr(import_module(f"worker.cli.{module}"), attribute)
            gc.freeze()
            gc.enable()
            loaded = typer.Typer(**_PLAIN)
            if isinstance(command, typer.Typer):
                loaded.add_typer(command, name=name, help=summary)
            else:
                loaded.command(name)(command)
            self.commands[name] = typer.main.get_group(loaded).commands[name]
        return super().resolve_command(ctx, args)


app = typer.Typer(cls=_LazyCommands, **_PLAIN)
for _name, (_, _summary) in COMMANDS.items():
    app.command(_name, short_help=_summary)(lambda: None)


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


def main() -> None:
    command = "".join(sys.argv[1:2])
    if command != "run":  # the others leave little garbage: collect seldom, and not at exit
        gc.set_threshold(250_000)
        atexit.register(gc.freeze)
    if sys.stdout and sys.stderr:
        sys.stdout = reopened(sys.stdout, exit_when_closed=command in _ONLY_PRINTING)
        sys.stderr = reopened(sys.stderr)
        if command != "run" and sys.stderr.isatty():  # which shows it in its log
            from worker.cli.logs import show_compiling

            show_compiling()
    try:
        status = app(prog_name="bankwire", standalone_mode=False)
        print(end="", flush=True)
        sys.exit(status)
    except typer.TyperException as error:
        say(f"bankwire: {error.format_message()} (see --help)")
        sys.exit(error.exit_code)
    except Exception as error:
        say(f"bankwire: {_explained(error)}")
        sys.exit(1)


def _explained(error: Exception) -> str:
    """The message for an error that a user can fix. Any other is a bug, and keeps its trace."""
    from bankwire import BankwireError
    from models.errors import ModelError
    from worker.store import RedisError

    if isinstance(error, BankwireError | ModelError):
        return str(error)
    if isinstance(error, RedisError):
        return f"Redis: {error}"
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}" if error.filename else str(error)
    raise error
