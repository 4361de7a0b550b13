"""Which names are one class, and how many classes there may be. It imports nothing heavy."""

import re
import unicodedata
from collections.abc import Sized

from models.errors import DataError

_MAX_CLASSES = 100


def spelling(label: str) -> str:
    """Non-Banking, non banking and NON_BANKING are one class; 1 and -1 are two."""
    plain = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
    return re.sub(r"(?<=[^\W\d])-+(?=\w)", "", re.sub(r"[\s_–]", "-", plain))


def refuse_too_many(classes: Sized) -> None:
    if len(classes) > _MAX_CLASSES:
        raise DataError(
            f"There are {len(classes):,} classes and the limit is {_MAX_CLASSES}: "
            "is the right column taken as the label?"
        )
