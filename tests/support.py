"""Helpers that tests share."""

import sys
import time
from pathlib import Path

BANKWIRE = str(Path(sys.executable).with_name("bankwire"))


def wait_until(condition, seconds=60):
    """Return the first true result of `condition`, or fail at the deadline."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.02)
    return result
