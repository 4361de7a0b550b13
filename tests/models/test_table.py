import numpy as np
import pytest

from models.features import DIMENSIONS, Features
from models.table import Table


@pytest.mark.parametrize("seed", range(5))
def test_each_part_sums_as_its_own_matrix_does(seed):
    random = np.random.default_rng(seed)
    pool = np.append(random.choice(DIMENSIONS - 2, 200, replace=False) + 1, [0, DIMENSIONS - 1])
    parts = [
        (random.choice(pool, size, replace=False), random.integers(-127, 128, (size, width), "i1"))
        for size, width in zip(random.integers(1, 150, 3), random.integers(1, 70, 3), strict=True)
    ]
    texts = [random.choice(pool, size, replace=False) for size in (0, 1, 2, 3, 4, 5, 0, 120)]
    indptr, indices = np.cumsum([0, *map(len, texts)]), np.concatenate(texts).astype("i4")
    values = random.random(len(indices), "f4")

    table, columns = Table.join(parts)
    sums = table.sums(Features(indptr, indices, values))

    for (features, weights), own in zip(parts, columns, strict=True):
        amounts = (indices[:, None] == features) * values[:, None] @ weights
        expected = [each.sum(axis=0) for each in np.split(amounts, indptr[1:-1])]
        assert sums[:, own] == pytest.approx(np.array(expected), abs=0.01)
