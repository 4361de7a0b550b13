"""The examples in docs/subscribing.md, and the schema beside it."""

import json
import re
import shutil
import socket
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from bankwire import Client, Event, Feedback, json_schema
from tests.support import Worker, banking, events, sport, wait_until

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "subscribing.md").read_text(encoding="utf-8")


def example(containing):
    blocks = re.findall(r"```\w+\n(.*?)```", PAGE, re.DOTALL)
    (block,) = (each for each in blocks if containing in each)
    return block


def program(name):
    return shutil.which(f"redis-{name}") or shutil.which(f"valkey-{name}")


@pytest.fixture(scope="module")
def worker(tmp_path_factory):
    """On a TCP port, since `redis-cli -u` can't name a socket."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    command = [program("server"), "--bind", "127.0.0.1", "--port", port, "--save", ""]
    folder = tmp_path_factory.mktemp("server")
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            next(line for line in server.stdout if "Ready to accept" in line)
            with Client(f"redis://127.0.0.1:{port}") as client:
                worker = Worker(client)
                worker.tag(banking("a", published=datetime.now(UTC)), banking("b"), sport())
                client.label("b", "Global", "asha")
                worker.drain()
                yield worker
        finally:
            server.terminate()


@pytest.fixture(autouse=True)
def pointed_at_the_server(isolated, worker, monkeypatch):
    monkeypatch.setenv("BANKWIRE_REDIS_URL", worker.client.url)


def group_named(worker, name):
    groups = worker.client.redis.xinfo_groups("bankwire:tagged:banking")
    return next(each for each in groups if each["name"] == name.encode())


@pytest.mark.parametrize(
    ("group", "beginnings"),
    [("analysts", ["RBI fines", "withdrawn: RBI"]), ("reports", ["tagged", "tagged", "retracted"])],
)
def test_the_python_subscribers(worker, group, beginnings):
    command = [sys.executable, "-c", example(f'"{group}"')]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as subscriber:
        try:
            for beginning in beginnings:
                assert subscriber.stdout.readline().startswith(beginning)
            wait_until(lambda: group_named(worker, group)["pending"] == 0)
        finally:
            subscriber.kill()


def test_the_redis_cli_example(worker):
    script = example("XREVRANGE").replace("redis-cli", program("cli"))
    lines = subprocess.check_output(["sh", "-ec", script], text=True).splitlines()
    assert "a" in [json.loads(line)["id"] for line in lines if line.startswith("{")]
    assert lines[-2:] == ["OK", "1"]
    assert group_named(worker, "shell")["pending"] == 0


def test_submitting_and_labelling(worker, monkeypatch):
    monkeypatch.setenv("BANKWIRE_PREFIX", "apart")
    with Client() as client:
        assert subprocess.check_output([sys.executable, "-c", example("submit(")]) == b"[True]\n"
        Worker(client).drain()
        assert client.redis.hkeys(client.keys.labelled) == [events(client)[0]["id"].encode()]


def test_real_events_fit_the_schema_and_faulty_ones_do_not(worker):
    schema = json.loads((DOCS / "schema.json").read_text())
    Draft202012Validator.check_schema(schema)
    validator = Draft202012Validator(schema)
    published = events(worker.client) + events(worker.client, "Banking")
    assert {event["event"] for event in published} == {"tagged", "corrected", "retracted"}
    for event in published:
        validator.validate(event)
    for fault in ({"kind": "gossip"}, {"revision": 0}, {"watchlist": None}):
        assert not validator.is_valid(published[0] | fault)
    for message in (banking(published=datetime.now(UTC)), Feedback("a", "Global", key="k")):
        part = schema | {"$ref": f"#/$defs/{type(message).__name__}"}
        Draft202012Validator(part).validate(message.to_fields())


def test_the_published_schema_is_current(cli):
    published = json.loads((DOCS / "schema.json").read_text())
    assert published == json_schema(), "run: bankwire schema > docs/schema.json"
    assert json.loads(cli("schema").stdout) == published


def test_the_page_describes_every_field():
    table = PAGE.partition("## The event")[2].partition("\n## ")[0]
    assert [name for name in Event.__struct_fields__ if f"`{name}`" not in table] == []
