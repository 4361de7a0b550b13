import subprocess
import sys

SCRIPT = """
from models import precompile
from models.online import kernels
from models.online.learner import Lesson
from models.online.live import LiveModel
from models.model import Model
from models.text import Item

precompile.compile_last_kernels()
before = kernels.learn.signatures + kernels.correct.signatures
live = LiveModel(Model.load(fast=True))
live.learn([Lesson(str(n), Item("Rain"), "Global", "asha") for n in range(20)])
live.predict([Item("Rain")])
assert before and before == kernels.learn.signatures + kernels.correct.signatures
"""


def test_it_compiles_the_very_code_that_learning_then_runs():
    assert subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True).stderr == b""
