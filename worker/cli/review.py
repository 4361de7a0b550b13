"""`bankwire review`: work through the review queue in a terminal."""

from typing import TYPE_CHECKING

from typer import Abort, prompt

from worker.cli.options import REDIS, Json, Labeler, with_settings
from worker.cli.output import print_json, printable, say

if TYPE_CHECKING:
    from bankwire import Client, ReviewItem
    from worker.settings import Settings


@with_settings(*REDIS)
def review(settings: "Settings", *, labeler: Labeler, as_json: Json = False) -> None:
    """Label the review queue, one item at a time.

    With --json it claims one item for five minutes and prints it, or `null`, for a script to
    answer with `label` or `skip`.
    """
    from worker.server_checks import connect

    with connect(settings) as client:
        if as_json:
            print_json(client.claim(labeler))
            return
        while item := client.claim(labeler):
            _show(item)
            if not _ask(client, item, labeler):
                return
        say("Nothing is waiting for you in the review queue.")


def _show(item: "ReviewItem") -> None:
    event = item.event
    if item.offer.reason == "audit":
        why = "A random audit, so the model's answer is hidden."
    elif item.offer.suggested_label:
        why = f"Another copy of this story was labelled {item.offer.suggested_label}."
    else:
        ranked = sorted(event.probabilities.items(), key=lambda pair: -pair[1])
        why = "The model is unsure: " + ", ".join(f"{name} {share:.0%}" for name, share in ranked)
    print()
    for line in (event.title, event.summary, f"{event.source} {event.url} id={event.id}", why):
        if line:
            print(printable(line.strip()))


def _ask(client: "Client", item: "ReviewItem", labeler: str) -> bool:
    """False once the labeler wants to stop."""
    article_id = item.event.id
    classes = {str(key): name for key, name in enumerate(item.event.probabilities, 1)}
    choices = classes | {"s": "skip", "q": "quit"}
    menu = printable("  ".join(f"[{key}] {name}" for key, name in choices.items()))
    answer = ""
    try:
        while answer not in choices:
            answer = prompt(menu).strip().lower()
    except Abort:  # Ctrl-C, or the end of the input
        print()
        return False
    finally:
        if answer in classes:
            client.label(article_id, classes[answer], labeler)
        elif answer == "s":
            client.skip(article_id, labeler)
        else:
            client.redis.delete(client.keys.lease(article_id))
    return answer != "q"
