"""How the commands and the desk word what is in an event."""

from bankwire import Event


def watched_names(event: Event) -> list[str]:
    """Each watched company's name, with its id if that is not the name."""
    names = {each.watchlist_id: each.name for each in event.companies}
    return [
        own_id if names.get(own_id, own_id) == own_id else f"{names[own_id]} ({own_id})"
        for own_id in event.watchlist
    ]
