"""A small HTTP server on a thread of its own, for the metrics and the demo's site."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import Any, NamedTuple


class Answer(NamedTuple):
    status: int
    text: str
    content_type: str = "text/plain; charset=utf-8"


class Server(ThreadingHTTPServer):
    """Listens from its making. `answer` is given each GET's path, without any query."""

    request_queue_size = 64

    def __init__(self, host: str, port: int, answer: Callable[[str], Answer]) -> None:
        super().__init__((host, port), _Handler)
        self.answer = answer
        self.origin = f"http://{host}:{self.server_port}"

    @contextmanager
    def running(self) -> Iterator[str]:
        """Serve until the block ends. Gives the server's address."""
        with self:
            Thread(target=self.serve_forever, daemon=True).start()
            try:
                yield self.origin
            finally:
                self.shutdown()


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 10

    def do_GET(self) -> None:
        answer = self.server.answer(self.path.partition("?")[0])
        body = answer.text.encode()
        self.send_response(answer.status)
        self.send_header("Content-Type", answer.content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: Any) -> None:
        """Probes and polls would drown the log."""
