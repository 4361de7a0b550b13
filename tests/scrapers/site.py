"""A publisher and a proxy on loopback, and invented documents for them to serve."""

import json
import select
import socket
import ssl
import subprocess
import time
from base64 import b64encode
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import NamedTuple
from urllib.parse import urlsplit


@dataclass
class Answer:
    body: str | bytes = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    drip_seconds: float = 0


class Request(NamedTuple):
    path: str
    headers: dict
    at: float


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        request = Request(self.path, self.headers, time.monotonic())
        self.server.requests.append(request)
        answer = self.server.routes.get(self.path, Answer(status=404))
        answer = answer(request) if callable(answer) else answer
        self.answer(answer if isinstance(answer, Answer) else Answer(answer))

    def answer(self, answer):
        body = answer.body.encode() if isinstance(answer.body, str) else answer.body
        self.send_response(answer.status)
        for name, value in answer.headers.items():
            self.send_header(name, value)
        self.end_headers()
        step = 16 if answer.drip_seconds else len(body) + 1
        for start in range(0, len(body), step):
            self.wfile.write(body[start : start + step])
            time.sleep(answer.drip_seconds)

    def log_message(self, *_):
        pass


class Site(ThreadingHTTPServer):
    """`routes` maps a path to a body, an Answer, or a function from the Request to either."""

    request_queue_size = 512
    handler = _Handler

    def __init__(self, certificate=None):
        super().__init__(("127.0.0.1", 0), self.handler)
        self.routes, self.requests = {}, []
        self.origin = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
            self.socket = context.wrap_socket(self.socket, server_side=True)
        Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """Clients hang up on purpose."""

    def serve(self, path, answer):
        self.routes[path] = answer
        return self.origin + path

    def asked_for(self, prefix):
        return [request for request in self.requests if request.path.startswith(prefix)]


class _ProxyHandler(_Handler):
    def do_GET(self):
        if self._admits():
            url = urlsplit(self.path)
            self._relay(url.port, f"GET {url.path} HTTP/1.0\r\n{self.headers}".encode())

    def do_CONNECT(self):
        if self._admits():
            self.answer(Answer())
            self._relay(int(self.path.rpartition(":")[2]), b"")

    def _admits(self):
        self.server.requests.append(Request(self.path, self.headers, time.monotonic()))
        admitted = self.headers["Proxy-Authorization"] == f"Basic {b64encode(b'ann:p@ss').decode()}"
        if not admitted:
            self.answer(Answer(status=407))
        return admitted

    def _relay(self, port, first_bytes):
        with socket.create_connection(("127.0.0.1", port)) as upstream, suppress(OSError):
            upstream.sendall(first_bytes)
            other = {upstream: self.connection, self.connection: upstream}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                other[ready].sendall(data)


class Proxy(Site):
    """Leads only to loopback, and only with the login in `url`."""

    handler = _ProxyHandler

    @property
    def url(self):
        return self.origin.replace("//", "//ann:p%40ss@")


def make_certificate(folder):
    path = folder / "site.pem"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=test -addext"
    files = ["-out", path, "-keyout", path.with_suffix(".key")]
    names = "subjectAltName=IP:127.0.0.1"
    subprocess.run([*command.split(), names, *files], check=True, capture_output=True)
    return path


def ago(**span):
    return datetime.now(UTC).replace(microsecond=0) - timedelta(**span)


def item(number, *, link=None, title=None, published=None, summary="An invented summary."):
    return (
        f"<item><title>{title or f'Story {number}'}</title>"
        f"<link>{link or f'https://news.example/story/{number}'}</link>"
        f"<pubDate>{format_datetime(published or ago(minutes=5))}</pubDate>"
        f"<description>{summary}</description></item>"
    )


def rss(*items):
    return f'<rss version="2.0"><channel><title>Ledger</title>{"".join(items)}</channel></rss>'


def sitemap(numbers, path="/story/"):
    """The higher its number, the newer an entry."""
    entries = "".join(
        f"<url><loc>{path}{number}</loc><n:news><n:title>Story {number}</n:title>"
        f"<n:publication_date>{ago(seconds=100_000 - 10 * number).isoformat()}"
        "</n:publication_date></n:news></url>"
        for number in numbers
    )
    return f'<urlset xmlns:n="http://www.google.com/schemas/sitemap-news/0.9">{entries}</urlset>'


def page(body="", head="", **linked_data):
    script = json.dumps({"@type": "NewsArticle", **linked_data}) if linked_data else ""
    return (
        f'<!DOCTYPE html><html><head>{head}<script type="application/ld+json">{script}</script>'
        f"</head><body>{body}</body></html>"
    )
