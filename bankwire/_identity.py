"""What makes two articles the same one."""

from datetime import datetime
from hashlib import blake2b

from bankwire._times import format_time


def clean_url(url: str) -> str:
    """The URL without its fragment and tracking parameters."""
    address, _, query = url.partition("#")[0].partition("?")
    kept = [pair for pair in query.split("&") if pair and not pair.lower().startswith("utm_")]
    return f"{address}?{'&'.join(kept)}" if kept else address


def article_id(url: str, source: str, title: str, published: datetime | None) -> str:
    """An id from the URL, else from source, title and date."""
    identity = clean_url(url) or "\n".join(
        (source, title, format_time(published) if published else "")
    )
    return blake2b(identity.encode(), digest_size=10).hexdigest()
