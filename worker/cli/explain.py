"""`bankwire explain`: show the words behind a decision."""

from collections.abc import Iterator, Sequence
from typing import Annotated

from msgspec.structs import asdict
from typer import Argument, Option

from models import explaining
from models.explaining import Evidence
from models.model import Model
from models.names.companies import Companies
from models.text import Item
from worker.cli.options import Json, with_settings
from worker.cli.output import print_json, show
from worker.settings import Settings

_SHOWN = 12
_BAR = 24  # characters, for the heaviest word


@with_settings("model", "lenders", "fast")
def explain(
    settings: Settings,
    text: Annotated[str, Argument(help="A headline.")],
    summary: Annotated[str, Option(metavar="TEXT", help="Its summary.")] = "",
    body: Annotated[str, Option(metavar="TEXT", help="Its full text.")] = "",
    url: Annotated[str, Option("--url", metavar="URL", help="Its address; not fetched.")] = "",
    as_json: Json = False,
) -> None:
    """Tag one story, and show the words behind its class, topic and risk.

    A word's weight is how far the answer's log-odds fall when the word is taken out.
    """
    model = Model.load(settings.model, settings.lenders, fast=settings.fast)
    prose = (part.encode(errors="replace").decode() for part in (text, summary, body, url))
    item = Item(*prose)
    result = explaining.explain(model, item)
    (names,) = Companies(settings.lenders).find([item], [result.label])
    if as_json:
        print_json(asdict(result) | {"banks": names.banks})
        return
    ranked = sorted(result.probabilities.items(), key=lambda pair: -pair[1])
    show(result.label + (" (needs review)" if result.needs_review else ""))
    show(", ".join(f"{name} {chance:.1%}" for name, chance in ranked[:5]))
    if result.second_opinion:
        show("The encoder gave a second opinion. The weights are the hashed model's alone.")
    if names.banks:
        show(f"Lenders: {', '.join(names.banks)}")
    if not result.words:
        show("", "The text has no words in a script that the model knows.")
        return
    show("", *_bars(result.words[:_SHOWN]))
    if result.topic:
        heading = f"Topic: {result.topic}, {result.topic_probability:.1%}"
        show("", heading, *_bars(result.topic_words[: _SHOWN // 2]))
    if result.risk:
        heading = f"Risk: {result.risk}; the chance of any is {result.risk_probability:.1%}"
        show("", heading, *_bars(result.risk_words[: _SHOWN // 2]))


def _bars(words: Sequence[Evidence]) -> Iterator[str]:
    for each in words:
        length = round(_BAR * abs(each.weight / (words[0].weight or 1)))
        bar = f"{'-' * length} for {each.favours}" if each.weight < 0 < length else "+" * length
        yield f"{each.word[:20]:<20} {each.weight:+6.2f}  {bar}".rstrip()
