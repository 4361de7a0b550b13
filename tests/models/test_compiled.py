import sys
from itertools import count
from runpy import run_path

import numba
import pytest

from models import compiled

SOURCE = """
from models.compiled import kernel
from elsewhere import STEP

@kernel
def add(number):
    return number + STEP
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Load a kernel afresh, with a constant that comes from another module."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    (tmp_path / "adding.py").write_text(SOURCE)

    def loaded(step):
        monkeypatch.setitem(sys.modules, "elsewhere", type("Module", (), {"STEP": step}))
        return run_path(str(tmp_path / "adding.py"), run_name=__name__)["add"]

    return loaded


def test_a_kernel_runs_where_no_cache_can_be_written(load, tmp_path, monkeypatch):
    # A file in each folder's place stops root too.
    (tmp_path / "__pycache__").touch()
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "__pycache__"))
    assert load(1)(1) == 2


def test_machine_code_is_kept_until_any_kernels_file_changes(load, monkeypatch):
    assert load(1)(1) == load(5)(1) == 2
    monkeypatch.setattr(compiled, "_VERSION", compiled._VERSION + 1)
    assert load(5)(1) == 6


def test_compiling_is_announced_but_loading_machine_code_is_not(load, caplog, monkeypatch):
    monkeypatch.setattr(compiled._Progress, "steps", 0)
    monkeypatch.setattr(compiled, "before_compiling", [lambda: called.append("before")])
    monkeypatch.setattr(compiled.time, "monotonic", count(1e12, 10).__next__)
    called, announced = [], []
    with caplog.at_level("INFO", "bankwire.compiling"):
        for _ in range(2):
            caplog.clear()
            add = load(1)
            add.py_func.__module__ = "models.compiled"
            add(1)
            announced.append("Compiling" in caplog.text)
    assert (announced, called) == ([True, False], ["before"])
