"""Compares the spellings of class names, and limits the number of classes."""

import re
import unicodedata
from collections.abc import Sized

from models.errors import DataError

MAX_CLASSES = 100


def spelling(label: str) -> str:
    """A key that is the same for Non-Banking and NON_BANKING, but not for 1 and -1."""
    plain = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
    return re.sub(r"(?<=[^\W\d])-+(?=\w)", "", re.sub(r"[\s_–]", "-", plain))


def refuse_too_many(classes: Sized) -> None:
    if len(classes) > MAX_CLASSES:
        raise DataError(
            f"There are {len(classes):,} classes and the limit is {MAX_CLASSES}: "
            "is the right column taken as the label?"
        )
