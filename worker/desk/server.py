"""The desk's socket, its link, and the jobs that the daemon runs for it."""

import asyncio
import errno
import shlex
import socket
import sys
from threading import Event
from urllib.parse import quote

import uvicorn

from bankwire import BankwireError, Client
from worker import daemon
from worker.desk.access import current_token
from worker.desk.app import build_app
from worker.desk.context import Desk
from worker.desk.rules import read_rules
from worker.settings import Settings

DEFAULT_PORT = 8470
_REST_SECONDS = 60
_GIL_TURN_SECONDS = 0.001


def listen(settings: Settings) -> socket.socket:
    """Several daemons may share a machine, so only a port that the operator named must be free."""
    host, named = settings.desk_host, settings.desk_port
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    port = DEFAULT_PORT if named is None else named
    try:
        try:
            listener = socket.create_server((host, port), family=family)
        except OSError as error:
            if named is not None or error.errno != errno.EADDRINUSE:
                raise
            listener = socket.create_server((host, 0), family=family)
    except OSError as error:
        reason = "the port is taken" if error.errno == errno.EADDRINUSE else error.strerror
        raise BankwireError(f"the desk can't listen on {host}, port {port}: {reason}") from error
    # Connections inherit it. Without it, a reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def link(settings: Settings, listener: socket.socket, *, with_token: bool) -> str:
    """Without the token, it names the command that prints it."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    local = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    address = (settings.desk_url or local).rstrip("/")
    note = f" (listening on {local})" if settings.desk_url else ""
    if settings.desk_token:
        return f"{address}/?token=<desk_token>{note}"
    token = current_token(settings)
    if with_token:
        return f"{address}/?token={quote(token)}{note}"
    command = ["bankwire", "desk", "token", "--data-dir", str(settings.home.resolve())]
    return f"{address}/?token=<token>{note}; `{shlex.join(command)}` prints the token"


def desk_jobs(client: Client, settings: Settings, listener: socket.socket) -> list[daemon.Job]:
    read_rules(settings)
    desk = Desk(client, settings)
    # A request waits for the GIL after each reply from Redis. While another thread rebuilds a
    # model, the default of 5 ms a turn adds up to a delay that a labeler feels.
    sys.setswitchinterval(_GIL_TURN_SECONDS)

    def serve(stop: Event) -> None:
        _Server(desk, stop).run([listener])
        desk.mirror.close()

    return [serve, desk.index.follow]


class _Server(uvicorn.Server):
    def __init__(self, desk: Desk, stop: Event) -> None:
        config = uvicorn.Config(
            build_app(desk),
            ws="none",
            lifespan="off",
            log_config=None,
            # An access log would record the token.
            access_log=False,
            proxy_headers=False,
            timeout_graceful_shutdown=3,
        )
        super().__init__(config)
        self._desk, self._stop = desk, stop

    async def main_loop(self) -> None:
        """uvicorn's own loop wakes ten times a second to ask whether it should stop."""
        while not await asyncio.to_thread(self._stop.wait, _REST_SECONDS):
            self._desk.mirror.rest()
