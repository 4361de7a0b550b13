import os
import subprocess
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import settings

from bankwire import Client
from tests.support import BANKWIRE, Worker, banking
from worker.ops.private_redis import private_redis

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_xdist_auto_num_workers(config):
    """No extra processes for one file. Else two more than the cores, as many tests wait."""
    paths = {argument.partition("::")[0] for argument in config.args}
    if len(paths) == 1 and paths.pop().endswith(".py"):
        return 0
    return min(os.cpu_count() + 2, 8)


def pytest_xdist_setupnodes():
    """Fill Numba's cache before the processes start, so that each doesn't compile the same code."""
    # If this fails, the tests will say why.
    with (
        suppress(Exception),
        TemporaryDirectory() as folder,
        private_redis(Path(folder)) as server,
        Client(server.url) as client,
    ):
        worker = Worker(client)
        worker.tag(banking("first"))
        client.label("first", "Global", "asha")
        worker.drain()
        worker.tag(banking("second"))


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test sees the settings, the data or the proxy of whoever runs it."""
    for name in list(os.environ):
        if name.startswith("BANKWIRE_") or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("BANKWIRE_DATA_DIR", str(tmp_path / "data"))


@pytest.fixture(scope="session")
def server_url(tmp_path_factory):
    with private_redis(tmp_path_factory.mktemp("server")) as server:
        with Client(server.url) as client:
            client.redis.config_set("appendonly", "no")
        yield server.url


@pytest.fixture
def redis_url(server_url):
    """The URL of a real, empty Redis."""
    with Client(server_url) as client:
        client.redis.flushall()
    return server_url


@pytest.fixture
def client(redis_url):
    with Client(redis_url) as client:
        yield client


@pytest.fixture
def cli(tmp_path):
    """Run the installed command to its end, in the test's own folder."""

    def run(*arguments, **options):
        command = [BANKWIRE, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, **options)

    return run
