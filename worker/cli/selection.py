"""The options by which `tail` and `export` choose events."""

from dataclasses import dataclass
from datetime import datetime
from difflib import get_close_matches
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

from typer import BadParameter, Option

from worker.cli.options import moment

if TYPE_CHECKING:
    from bankwire import Client, Event
    from worker.settings import Settings


class KindName(StrEnum):
    news = "news"
    price_tick = "price_tick"
    tip = "tip"
    consumer = "consumer"
    roundup = "roundup"


Label = Annotated[str | None, Option(metavar="CLASS", help="Only this class.")]
Banks = Annotated[
    list[str] | None,
    Option(metavar="NAME", help="Only this lender, by name or alias, in any class. Repeatable."),
]
Kinds = Annotated[
    list[KindName] | None, Option(case_sensitive=False, help="Only this kind. Repeatable.")
]
MinProbability = Annotated[
    float, Option(min=0, max=1, help="Only classes at least this probable, or given by a labeler.")
]
First = Annotated[bool, Option("--first-of-story", help="Only the first article of each story.")]
Watched = Annotated[bool, Option("--watched", help="Only articles that match the watchlist.")]
Until = Annotated[
    datetime | None, Option(parser=moment, metavar="TIME", help="Only events before this time.")
]


@dataclass
class Selection:
    banks: set[str]
    kinds: list[KindName] | None
    min_probability: float
    first_of_story: bool
    watched: bool

    def __call__(self, event: "Event") -> bool:
        # Whoever may have been shown an article must see its corrections.
        is_probable = event.revision > 1 or event.probabilities[event.label] >= self.min_probability
        return (
            is_probable
            and (not self.banks or any(bank.casefold() in self.banks for bank in event.banks))
            and (not self.kinds or event.kind in self.kinds)
            and (event.first_of_story or not self.first_of_story)
            and (bool(event.watchlist) or not self.watched)
        )


def class_named(client: "Client", label: str | None) -> str | None:
    from worker.model_store import active_model
    from worker.settlement import find_class

    model = active_model(client) if label else None
    return find_class(label, model.classes) if label and model else label


def lenders_named(settings: "Settings", names: list[str] | None) -> set[str]:
    """The names that events use for these lenders, in lower case."""
    if not names:
        return set()
    from models.data.columns import plain
    from models.features.lenders import read_lenders

    lenders, phrases = read_lenders(settings.lenders)
    known = {plain(each.text): lenders[each.lender] for each in phrases if each.lender >= 0}
    for name in names:
        if plain(name) not in known:
            hint = "".join(
                f" Did you mean {known[match]}?"
                for match in get_close_matches(plain(name), known, 1)
            )
            raise BadParameter(
                f"no listed lender is called {name!r}.{hint} For your own, give --lenders",
                param_hint="--bank",
            )
    return {known[plain(name)].casefold() for name in names}
