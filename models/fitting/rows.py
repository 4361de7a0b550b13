"""Examples as the matrices that members are fitted to."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from models.features import DIMENSIONS, Features, Reader
from models.text import Example, Text

_CHUNK = 2_000


def as_matrix(features: Features) -> csr_array:
    indptr, indices, values = features
    shape = (len(indptr) - 1, DIMENSIONS)
    return csr_array((values, indices, indptr.astype(np.int32)), shape, copy=True)


def as_features(matrix: csr_array) -> Features:
    return Features(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), matrix.data)


def read_matrix(reader: Reader, texts: Sequence[Text]) -> csr_array:
    chunks = (texts[start : start + _CHUNK] for start in range(0, len(texts), _CHUNK))
    return vstack([as_matrix(reader.read(chunk).features) for chunk in chunks], format="csr")


def with_fields_hidden(
    examples: Sequence[Example], random: np.random.Generator
) -> tuple[list[Example], NDArray[np.int64]]:
    """Each example, and again as another publisher might send it; and whose view each one is."""
    views, owners = list(examples), list(range(len(examples)))
    for owner, (example, draw) in enumerate(
        zip(examples, random.random(len(examples)), strict=True)
    ):
        view = replace(example, url="", source="")
        if draw < 0.5 and example.title:
            view = replace(view, summary="", body="")
        if view != example:
            views.append(view)
            owners.append(owner)
    return views, np.array(owners)
