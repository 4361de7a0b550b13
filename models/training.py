"""Train a model from labelled texts."""

from collections.abc import Sequence

import numpy as np

from models.ensemble import Ensemble, fold
from models.features import Reader
from models.fitting.blend import fit_blend
from models.fitting.members import MEMBERS, balanced_weights, member_scores
from models.fitting.rows import as_features, read_matrix, with_fields_hidden
from models.model import Model, Reference
from models.storage import Manifest
from models.text import Example


def train(examples: Sequence[Example], *, name: str = "") -> Model:
    classes = tuple(sorted({example.label for example in examples}))
    labels = np.array([classes.index(example.label) for example in examples])
    random = np.random.default_rng(0)
    reader = Reader.fit(examples)
    views, owners = with_fields_hidden(examples, random)
    matrix = read_matrix(reader, views)
    columns = np.flatnonzero(np.bincount(matrix[: len(examples)].indices) >= 2)
    rows = matrix[:, columns]
    pool = random.permutation(np.flatnonzero([example.random for example in examples]))
    held = np.sort(pool[: min(2000, len(pool) // 5)])
    inside = np.flatnonzero(~np.isin(owners, held))
    y = labels[owners][inside]
    members = [fit(rows[inside], y, balanced_weights(y), len(classes)) for fit in MEMBERS.values()]
    weights, bias = fit_blend(
        np.array([member_scores(m, rows[held]) for m in members]), labels[held]
    )
    ensemble = Ensemble.pack(fold(members, weights, bias), columns)
    features = as_features(matrix[held])
    manifest = Manifest(
        name=name,
        classes=classes,
        class_shares=tuple(
            (np.bincount(labels[pool], minlength=len(classes)) / len(pool)).tolist()
        ),
        examples=len(examples),
        members=dict(zip(MEMBERS, weights.tolist(), strict=True)),
        learned=tuple(sorted({example.log_key for example in examples} - {""})),
    )
    reference = Reference(features, labels[held], ensemble.scores(features))
    return Model.assemble(manifest, reader, ensemble, reference)
