"""A feed, a news sitemap and article pages, which gain an article every few seconds."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from typing import Any, NamedTuple

MARK = "[Invented]"
_STILL_TO_COME = 12
_SECONDS_BETWEEN = 2


class _Story(NamedTuple):
    path: str
    title: str
    summary: str
    published: datetime


def _stories(now: datetime) -> list[_Story]:
    lines = Path(__file__).with_name("articles.txt").read_text(encoding="utf-8").splitlines()[1:]
    # Numbers from the clock make each run's articles new ones.
    first_number = time.time_ns() // 10**6 * 1000
    stories = []
    for index, line in enumerate(lines):
        section, title, summary = line.split(" | ")
        turn = index + 1 - len(lines) + _STILL_TO_COME
        offset = timedelta(seconds=turn * _SECONDS_BETWEEN) if turn > 0 else timedelta(minutes=turn)
        path = f"/{section}/invented-story-{first_number + index}.html"
        stories.append(_Story(path, f"{title} {MARK}", summary, now + offset))
    return stories


def _feed(origin: str, stories: list[_Story]) -> str:
    items = "".join(
        f"<item><title>{escape(story.title)}</title><link>{origin}{story.path}</link>"
        f"<description>{escape(story.summary)}</description>"
        f"<pubDate>{format_datetime(story.published)}</pubDate></item>"
        for story in stories
    )
    return (
        f'<rss version="2.0"><channel><title>Invented Ledger</title><link>{origin}</link>'
        f"<description>Invented news</description>{items}</channel></rss>"
    )


def _sitemap(origin: str, stories: list[_Story]) -> str:
    urls = "".join(
        f"<url><loc>{origin}{story.path}</loc><news:news>"
        f"<news:publication_date>{story.published.isoformat()}</news:publication_date>"
        f"<news:title>{escape(story.title)}</news:title></news:news></url>"
        for story in stories
    )
    return (
        '<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" '
        f'xmlns:news="http://www.google.com/schemas/sitemap-news/0.9">{urls}</urlset>'
    )


def _page(story: _Story) -> str:
    data = {
        "@type": "NewsArticle",
        "headline": story.title,
        "description": story.summary,
        "articleBody": f"{story.summary} This article is invented.",
        "datePublished": story.published.isoformat(),
    }
    return (
        f'<!doctype html><meta charset="utf-8"><title>{escape(story.title)}</title>'
        f'<script type="application/ld+json">{json.dumps(data)}</script>'
        f"<h1>{escape(story.title)}</h1><p>{escape(data['articleBody'])}</p>"
    )


class _Site(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self._stories = _stories(datetime.now(UTC).replace(microsecond=0))
        self._in_sitemap = set(self._stories[::4])

    def document(self, path: str) -> tuple[str, str] | None:
        """A path's content type and text."""
        now = datetime.now(UTC)
        out = [story for story in reversed(self._stories) if story.published <= now]
        if path == "/feed.xml":
            listed = [story for story in out if story not in self._in_sitemap]
            return "application/rss+xml", _feed(self.origin, listed)
        if path == "/sitemap.xml":
            listed = [story for story in out if story in self._in_sitemap]
            return "application/xml", _sitemap(self.origin, listed)
        return next((("text/html", _page(story)) for story in out if story.path == path), None)


class _Handler(BaseHTTPRequestHandler):
    server: _Site

    def do_GET(self) -> None:
        document = self.server.document(self.path)
        if document is None:
            self.send_error(404)
            return
        content_type, body = document[0], document[1].encode()
        self.send_response(200)
        self.send_header("Content-Type", f"{content_type}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: Any) -> None:
        """Requests are not news."""


@contextmanager
def demo_sources() -> Iterator[list[dict[str, Any]]]:
    """Serve the site, and give the `[[sources]]` tables that point at it."""
    with _Site() as site:
        Thread(target=site.serve_forever, daemon=True).start()
        paths = {"Invented Ledger": "/feed.xml", "Invented Courier": "/sitemap.xml"}
        try:
            yield [
                {
                    "name": name,
                    "url": site.origin + path,
                    "interval_seconds": _SECONDS_BETWEEN,
                    "fetch_pages": True,
                    "use_proxy": False,
                }
                for name, path in paths.items()
            ]
        finally:
            site.shutdown()
