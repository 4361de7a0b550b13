"""Writes an article as the one string that the encoder reads."""

import re
import unicodedata

from msgspec import Struct

from models.text import Text

_MAX_CHARACTERS = 1_000  # more than the tokens can hold, so a long body costs nothing to cut
_SECTION = re.compile(r"[a-z]+(?:[-_][a-z]+){0,2}")
_FILLER = frozenset(["news", "article", "articles", "articleshow", "videoshow", "story", "amp"])
_PLAIN_MARKS = str.maketrans("‘’`ʼ′“”–—", "'''''\"\"--")
_RUPEES = re.compile(r"₹|\brs(?![a-z])\.?")
_INITIALS = re.compile(r"\b(?:[a-z]\.){2,}")


class Prompt(Struct, frozen=True):
    """How an encoder was shown articles when it was trained, and so how it must be shown them."""

    tokens: int = 48  # a passage is cut to this many
    sections: int = 2  # of the URL
    after_sections: str = " > "
    after_title: str = " | "

    def passage(self, text: Text, *, sections: bool = True, summary: bool = True) -> str:
        """The URL's last sections, the title, then the summary or else the body."""
        rest = (text.summary or text.body) if summary or not text.title else ""
        prose = self.after_title.join(_plain(part) for part in (text.title, rest) if part)
        folders = text.url[:_MAX_CHARACTERS].lower().split("/")[3:-1] if sections else []
        names = [name for name in folders if _SECTION.fullmatch(name) and name not in _FILLER]
        place = re.sub("[-_]", " ", " ".join(names[max(0, len(names) - self.sections) :]))
        return f"{place}{self.after_sections}{prose}" if place else prose


def _plain(field: str) -> str:
    """The text in lower case, with the publisher's typography made uniform."""
    field = field[:_MAX_CHARACTERS].encode(errors="ignore").decode()  # drops lone surrogates
    field = unicodedata.normalize("NFKC", field).lower().translate(_PLAIN_MARKS)
    field = _INITIALS.sub(lambda initials: initials[0].replace(".", ""), field)
    return " ".join(_RUPEES.sub(" rs ", field).split())
