import json
import os
import re
import signal
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
import redis

from bankwire import WORKERS, Client, private_socket, private_url
from benchmarks.faults import patiently
from tests.support import banking, events, wait_until


def closed_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def filings(client):
    return [event for event in events(client) if event["source"] == "Invented Exchange"]


def test_the_demo_tags_invented_news_apart_from_live_data(daemon, cli, tmp_path):
    demo = daemon("--demo")
    demo.wait_for("[Invented]")
    assert "tail --label Banking --demo" in demo.output

    with Client(demo=True) as client:
        wait_until(lambda: len(events(client)) >= 91 and len(filings(client)) >= 3)
        found = events(client)
    assert all(event["summary"] and not event["backfill"] for event in found)
    assert {event["source"] for event in found} == {
        f"Invented {name}" for name in ("Ledger", "Courier", "Exchange")
    }
    filed = [event for event in found if event["source"] == "Invented Exchange"]
    (fraud,) = (each for each in filed if each["title"].startswith("Kestrel Bank Limited: Fraud"))
    assert len(filed) == 3
    assert [each["title"] for each in found if each["story"] != each["id"]] == []
    assert (fraud["banks"], fraud["topic"], fraud["risk"]) == (["Kestrel Bank"], "fraud", "serious")
    assert len({event["label"] for event in found}) == 4
    demo.wait_for("| SERIOUS: Kestrel Bank Limited: Fraud")
    demo.wait_for("| WATCHED COMPANIES")
    wait_until(lambda: "The desk: http" in demo.output.partition("| WATCHED COMPANIES")[2])
    lender = cli("tail", "--demo", "--bank", "kestrel bank", "--limit", 1, "--json")
    assert '"banks":["Kestrel Bank"]' in lender.stdout
    assert cli("status", "--demo").returncode == 0
    assert "add --demo" in cli("status").stderr

    assert demo.stop() == 0
    assert not private_socket(tmp_path / "data" / "demo").exists()
    assert [path.name for path in (tmp_path / "data").iterdir()] == ["demo"]


def test_the_manuals_redis_cli_commands_submit_read_and_correct(daemon, tmp_path):
    daemon("--roles", "worker")
    manual = (Path(__file__).parents[3] / "docs" / "redis.md").read_text()
    script = re.search(r"```sh\n(.*?)```", manual, re.DOTALL)[1].replace("5000", "60000")
    script = script.replace("redis-cli", f"redis-cli -s {private_socket(tmp_path / 'data')}")
    lines = subprocess.check_output(["sh", "-ec", script], text=True).splitlines()
    seen = [json.loads(line) for line in lines if line.startswith("{")]
    assert [(event["event"], event["label"]) for event in seen] == [
        ("tagged", "Banking"),
        ("corrected", "Governmental"),
        ("retracted", "Governmental"),
    ]


def test_when_no_source_answers_it_points_to_the_demo(daemon, cli, tmp_path):
    config = tmp_path / "bankwire.toml"
    config.write_text(f'[[sources]]\nname = "Down"\nurl = "http://127.0.0.1:{closed_port()}/rss"')
    running = daemon("--config", config, "--roles", "scraper")
    running.wait_for("No source can be reached")
    assert "--demo" in running.output
    status = cli("status", "--json")
    assert status.returncode == 3
    assert "no source can be reached" in json.loads(status.stdout)["problems"]


def test_a_headline_that_the_locale_lacks_stops_nothing(daemon, cli, client, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "latin-1")
    monkeypatch.setenv("BANKWIRE_REDIS_URL", client.url)
    running = daemon("--roles", "worker", "--fast")
    client.submit([banking(source="₹ Daily")])
    running.wait_for("(? Daily)")
    assert "(? Daily)" in cli("tail", "--limit", 1).stdout
    assert running.stop() == 0


def test_sigterm_finishes_the_batch_in_hand(daemon, client, redis_url):
    running = daemon("--roles", "worker", "--redis-url", redis_url)
    client.submit(banking(str(number)) for number in range(5_000))
    wait_until(lambda: client.redis.xlen(client.keys.tagged))
    assert running.stop() == 0
    (group,) = client.redis.xinfo_groups(client.keys.backfill)
    assert (group["name"].decode(), group["pending"]) == (WORKERS, 0)
    assert client.redis.xlen(client.keys.tagged) == group["entries-read"]


def test_it_restarts_its_redis_and_says_so_to_monitors_and_in_json(daemon, tmp_path):
    running = daemon("--roles", "worker", "--metrics-port", 0, "--log-format", "json")
    address = re.search(r"http://127.0.0.1:\d+", running.output)[0]
    wait_until(lambda: httpx.get(f"{address}/readyz").is_success)

    with Client() as client:
        os.kill(client.redis.info()["process_id"], signal.SIGKILL)
        assert httpx.get(f"{address}/healthz").is_success
        running.wait_for("Tagging has resumed")
        client.submit([banking()])
        wait_until(lambda: events(client))

    wait_until(
        lambda: "bankwire_entries_finished_total 1.0" in httpx.get(f"{address}/metrics").text
    )
    metrics = httpx.get(f"{address}/metrics").text
    assert 'bankwire_events_kept{class="Banking"} 1.0' in metrics
    assert re.search(r'bankwire_guard_state\{.*state="frozen"', metrics)
    records = [json.loads(line) for line in running.output.splitlines() if "id=b1" not in line]
    assert any("is being restarted" in record["message"] for record in records)


def test_it_is_not_ready_while_redis_refuses_its_writes(daemon, client, redis_url):
    running = daemon("--roles", "worker", "--redis-url", redis_url, "--metrics-port", 0)
    address = re.search(r"http://127.0.0.1:\d+", running.output)[0]
    client.redis.set("bankwire:tagged:banking", "in the way")
    client.submit([banking()])
    wait_until(lambda: "must be a stream" in httpx.get(f"{address}/readyz").text)
    assert httpx.get(f"{address}/readyz").status_code == 503

    client.redis.delete("bankwire:tagged:banking")
    wait_until(lambda: httpx.get(f"{address}/readyz").is_success and events(client))


def test_it_refuses_a_redis_that_could_evict_labels(cli, client, redis_url):
    client.redis.config_set("maxmemory-policy", "allkeys-lru")
    try:
        result = cli("run", "--roles", "worker", "--redis-url", redis_url, timeout=60)
    finally:
        client.redis.config_set("maxmemory-policy", "noeviction")
    assert result.returncode == 1
    assert "allkeys-lru" in result.stderr


def test_data_of_a_newer_format_is_refused(cli, client, redis_url):
    client.redis.set(client.keys.format, 3)
    assert "upgrade bankwire" in cli("status", "--redis-url", redis_url).stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--roles", "baker"], "--roles"),
        (["--roles", "worker", "--config", "absent.toml"], "absent.toml"),
        (["--roles", "worker", "--log-format", "xml"], "log_format"),
        (["--roles", "worker", "--redis-url", "localhost"], "redis_url"),
        (["--roles", "worker", "--redis-url", "redis://:hunter2@127.0.0.1:{port}"], "127.0.0.1"),
    ],
)
def test_a_wrong_start_gets_one_line_that_names_the_cause(cli, arguments, cause):
    result = cli("run", *(each.format(port=closed_port()) for each in arguments), timeout=60)
    assert result.returncode != 0
    (line,) = result.stderr.splitlines()
    assert cause in line
    assert "hunter2" not in line


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    command = f"mount -t tmpfs -o size=200m tmpfs {disk}"
    if subprocess.run(command, shell=True, capture_output=True).returncode:
        pytest.skip("mounting a small disk needs root on Linux")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_on_a_full_disk_it_says_so_waits_and_recovers(small_disk, daemon):
    running = daemon("--roles", "worker", "--data-dir", small_disk)
    with Client(private_url(small_disk)) as client:
        client.submit([banking("before")])
        wait_until(lambda: events(client))
        with (small_disk / "filler").open("wb", buffering=0) as filler, suppress(OSError):
            while True:
                filler.write(bytes(1_000_000))
        with pytest.raises(redis.ConnectionError):
            client.submit([banking("refused", body="word " * 50_000)])
        running.wait_for("is full")

        (small_disk / "filler").unlink()
        patiently(lambda: client.submit([banking("after")]))
        patiently(lambda: client.event("after"))
        assert [event["id"] for event in events(client)] == ["before", "after"]


def test_alert_rules_use_metrics_that_exist(daemon):
    running = daemon("--demo", "--roles", "scraper,worker,notifier", "--metrics-port", 0)
    running.wait_for("[Invented]")
    address = re.search(r"http://\S+/metrics", running.output)[0]
    wait_until(lambda: "bankwire_workers 1" in httpx.get(address).text)
    metrics = httpx.get(address).text
    rules = (Path(__file__).parents[3] / "deploy" / "alerts.yml").read_text()
    assert set(re.findall(r"bankwire_\w+", rules)) <= set(
        re.findall(r"^\w+", metrics, re.MULTILINE)
    )
