"""The `bankwire` command."""

from worker.cli.app import main

__all__ = ["main"]
