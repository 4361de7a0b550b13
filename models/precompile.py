"""Compiles the kernels that a worker needs last, in a second process, while it compiles the rest.

The worker then finds their machine code on disk.
"""

import subprocess
import sys
from functools import partial
from threading import Thread

import numpy as np

from models.online.ensembles import OzaBagging
from models.parallel import CORES
from models.stories.index import StoryIndex
from models.stories.sketches import SKETCH, Sketcher


def start() -> None:
    if CORES > 1:
        quietly = partial(subprocess.run, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        Thread(target=quietly, args=([sys.executable, "-P", "-m", __name__],), daemon=True).start()


def compile_last_kernels() -> None:
    index = StoryIndex(np.zeros(0, np.int64))
    index.add(np.zeros(0, SKETCH), [], match=True)
    index.take_back(0)
    Sketcher().sketch([], [], [], [])
    learner = OzaBagging(("one", "other"))
    learner.learn_one({}, "one")
    learner.predict_one({})


if __name__ == "__main__":
    compile_last_kernels()
