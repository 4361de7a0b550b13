"""Tells the scrapers which companies are followed: the lenders, and those on the watchlist."""

from functools import partial

from bankwire import Article
from models.names.companies import Companies
from worker.settings import Settings
from worker.tagging.edited_file import latest_of

# "Osprey Bank" counts as a lender only in a text that is set in India, as every filing is.
_SETTING = "A filing in India."


class FollowedCompanies:
    """Picks out the followed companies among names. The watchlist may be edited meanwhile."""

    def __init__(self, settings: Settings) -> None:
        read = partial(Companies, settings.lenders, settings.watchlist)
        self._companies = latest_of(settings.watchlist, read)
        # Compile now, rather than during a poll.
        self.among(set())

    def among(self, names: set[str]) -> set[str]:
        found = self._companies().find([Article(name, _SETTING) for name in names])
        return {name for name, each in zip(names, found, strict=True) if each.companies}
