"""Reading a listing: an RSS or Atom feed, a sitemap or a sitemap index."""

import html
import io
import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any

import feedparser
from lxml import etree
from msgspec import Struct

from bankwire import Article
from scrapers.entries import Entry, read_date, to_article, web_address
from scrapers.faults import SourceError
from scrapers.namesakes import tell_apart
from scrapers.sources import Source

MAX_ENTRIES = 50_000
MAX_TAGS = 1_500_000

_ROOT = re.compile(r"<(?:\w+:)?(rss|feed|RDF|urlset|sitemapindex|html|HTML)[\s>/]")
_ENTRY = re.compile(r"<(?:item|entry|url|sitemap)[\s>]")
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_NEEDS_MENDING = re.compile(
    r"<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)|&(?!(?:amp|lt|gt|quot|apos);)|<(?![/A-Za-z?])",
    re.DOTALL,
)
_MEDIA_PREFIX = re.compile(r"""xmlns:(\w+)=["']https?://search\.yahoo\.com/mrss""")


class Listing(Struct):
    """The articles in document order, or for a sitemap index its sitemaps and their dates."""

    articles: list[Article]
    sitemaps: dict[str, datetime | None]


def is_listing(text: str) -> bool:
    return bool((root := _ROOT.search(text)) and root[1].lower() != "html")


def read_listing(
    text: str, source: Source, base: str, now: datetime, seen: Mapping[str, str] | None = None
) -> Listing:
    """Links are relative to `base`, and dates after `now` become `now`."""
    root = _ROOT.search(text)
    if not root or root[1].lower() == "html":
        found = "a web page" if root else "something else" if text.strip() else "nothing"
        raise SourceError("not_a_feed", f"expected a feed or sitemap, and got {found}")
    if text.count("<") > MAX_TAGS or len(_ENTRY.findall(text)) > MAX_ENTRIES + 1:
        raise SourceError("not_a_feed", f"over {MAX_ENTRIES:,} entries or {MAX_TAGS:,} tags")
    # Starting at the root leaves out any DOCTYPE, and so every entity that it could define.
    xml = _mended(text[root.start() :])
    if root[1] in ("urlset", "sitemapindex"):
        entries = _sitemap_entries(xml)
    else:
        entries, home_page = _feed_entries(xml)
        base = base or home_page
    if root[1] == "sitemapindex":
        dated = {web_address(each.link, base): each.dates for each in entries}
        return Listing([], {url: read_date(dated[url], source.timezone) for url in dated if url})

    articles = [article for entry in entries if (article := to_article(entry, source, base))]
    tell_apart(articles, seen or {})
    for article in articles:
        # After the id is made, which must not depend on the time of the poll.
        article.published = article.published and min(article.published, now)
    return Listing(articles, {})


def _mended(xml: str) -> str:
    """XML without the commonest faults. Other entities stay as text, for `plain` to decode."""
    return _NEEDS_MENDING.sub(
        lambda found: html.escape(found[0]) if len(found[0]) == 1 else found[0],
        _CONTROL.sub("", xml),
    )


def _feed_entries(xml: str) -> tuple[list[Entry], str]:
    """The items, and the address of the feed's site."""
    # feedparser takes a photo's caption and title for the item's own, unless they are renamed.
    prefixes = "|".join({"media", *_MEDIA_PREFIX.findall(xml)[:5]})
    xml = re.sub(rf"(</?)(?:{prefixes}):", r"\1unused_", xml)
    # A stream, because feedparser would open bytes that name a file.
    feed = feedparser.parse(
        io.BytesIO(xml.encode()), sanitize_html=False, resolve_relative_uris=False
    )
    if feed.bozo and not feed.entries:
        raise SourceError("not_a_feed", "the feed is broken or cut short, and has no items")
    return [_feed_entry(dict(item)) for item in feed.entries], feed.feed.get("link", "")


def _feed_entry(item: dict[str, Any]) -> Entry:
    link = item.get("feedburner_origlink") or item.get("link", "")
    # feedparser takes any guid for the link of an item that has none.
    if link == item.get("id") and not link.startswith(("http", "/")):
        link = ""
    return Entry(
        item.get("title", ""),
        _numeric_entities_decoded(link),
        (item.get("published", ""), item.get("updated", "")),
        item.get("summary", "") if "summary_detail" in item else "",
        max((part.get("value", "") for part in item.get("content", ())), key=len, default=""),
    )


def _sitemap_entries(xml: str) -> list[Entry]:
    parser = etree.XMLParser(recover=True, resolve_entities=False, no_network=True)
    root = etree.fromstring(xml.encode(), parser)
    entries = []
    for node in () if root is None else root.iter("{*}url", "{*}sitemap"):
        # Images and videos have a loc, title and date of their own, so only these two levels count.
        own = _children(node)
        news = _children(own["news"]) if "news" in own else {}
        link, title = _text(own.get("loc")), _text(news.get("title"))
        dates = _text(news.get("publication_date")), _text(own.get("lastmod"))
        if link:
            entries.append(Entry(title, _numeric_entities_decoded(link), dates))
    if not entries and len(parser.error_log):
        raise SourceError("not_a_feed", "the sitemap is broken or cut short, and has no entries")
    return entries


def _children(node: Any) -> dict[str, Any]:
    """By name alone, since namespaces are often misspelled or left undeclared."""
    return {
        child.tag.rpartition("}")[2].rpartition(":")[2]: child
        for child in node.iterchildren(etree.Element)
    }


def _text(node: Any) -> str:
    return "" if node is None else "".join(node.itertext()).strip()


def _numeric_entities_decoded(link: str) -> str:
    """Not named ones: "&copy=1" is a parameter."""
    return re.sub(r"&#\w{1,8};", lambda entity: html.unescape(entity[0]), link)
