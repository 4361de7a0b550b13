"""G-mean of granule under-sampling beside random under-sampling, by 5-fold cross-validation.

python -m benchmarks.granules TABLE.csv...

Each row is `bankwire compare TABLE.csv --preset liu --protocol cv`.
"""

import sys
from pathlib import Path

import numpy as np

from models.data.rows import read_rows
from models.lab.comparison import compare
from models.lab.datasets import table_dataset
from models.lab.methods import PRESETS

STUDY = PRESETS["liu"]
PAIRS = [(learner, sampler) for learner in STUDY.learners for sampler in STUDY.samplers]


def g_means(path):
    data = table_dataset(list(read_rows(path)), None, print)
    cells = compare(data, STUDY, protocols=["cv"]).cells
    found = {(cell.learner, cell.sampler): cell.result.g_mean for cell in cells}
    return [found[pair] for pair in PAIRS]


def show(name, values):
    print(f"{name:<20}", *(f"{value:>17.3f}" for value in values), flush=True)


if __name__ == "__main__":
    print(f"{'':<20}", *(f"{' '.join(pair):>17}" for pair in PAIRS))
    table = []
    for path in map(Path, sys.argv[1:]):
        table.append(g_means(path))
        show(path.parent.name, table[-1])
    show("mean", np.mean(table, axis=0))
